"""Restates a UPF file of version 1, whose values are known by their places, as the elements of version 2."""

import re
from xml.etree.ElementTree import Element

import numpy as np

from .fields import parse_number

HEADER_LINES = {"element": 1, "pseudo_type": 2, "core_correction": 3, "z_valence": 5}
COUNTS_LINE = 10  # It has the numbers of wavefunctions and of projectors.
TABLES = ["PP_R", "PP_RAB", "PP_LOCAL", "PP_NLCC", "PP_RHOATOM"]


def blocks(text: str, tag: str) -> list[str]:
    return re.findall(rf"<{tag}>(.*?)</{tag}>", text, re.DOTALL | re.IGNORECASE)


def rows(block: str) -> list[list[str]]:
    return [line.split() for line in block.split("\n") if line.strip()]


def table(tag: str, text: str, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.text = text
    return element


def projector(number: int, block: str) -> Element:
    """Radii and a label may follow the values."""
    (_, l, *_), (points, *_), *lines = rows(block)
    values = [word for line in lines for word in line][: int(points)]
    if len(values) != int(points):
        raise ValueError(f"PP_BETA {number} has {len(values)} values, not {points}")
    return table(f"PP_BETA.{number}", " ".join(values), angular_momentum=l, cutoff_radius_index=points)


def couplings(block: str, projectors: int) -> Element:
    """The file lists the elements of one triangle that are not zero."""
    (count, *_), *entries = rows(block)
    if len(entries) != int(count):
        raise ValueError(f"PP_DIJ has {len(entries)} entries, not {count}")
    matrix = np.zeros((projectors, projectors))
    for first, second, value, *_ in entries:
        i, j = int(first) - 1, int(second) - 1
        if not (0 <= i < projectors and 0 <= j < projectors):
            raise ValueError(f"PP_DIJ couples {first} and {second}, but there are {projectors} projectors")
        matrix[i, j] = matrix[j, i] = parse_number(value)
    return table("PP_DIJ", " ".join(map(str, matrix.ravel())))


def has_spin_orbit(text: str, wavefunctions: int, projectors: int) -> bool:
    """PP_ADDINFO lists l and j of each projector. Some files without the coupling have it, with j = 0."""
    return any(
        parse_number(j) > 0
        for block in blocks(text, "PP_ADDINFO")
        for _, j, *_ in rows(block)[wavefunctions : wavefunctions + projectors]
    )


def version_1_elements(text: str) -> list[Element]:
    """The caller adds the file's name to a ValueError."""
    header = rows("".join(blocks(text, "PP_HEADER")))
    if len(header) <= COUNTS_LINE or not re.match(r"\d+ \d+", " ".join(header[COUNTS_LINE])):
        raise ValueError(f"line {COUNTS_LINE + 1} of PP_HEADER must count the wavefunctions and projectors")
    wavefunctions, projectors = map(int, header[COUNTS_LINE][:2])
    attributes = {name: header[line][0] for name, line in HEADER_LINES.items()}
    attributes.update(
        number_of_proj=str(projectors), has_so=str(has_spin_orbit(text, wavefunctions, projectors))
    )
    betas = blocks(text, "PP_BETA")
    if len(betas) != projectors:
        raise ValueError(f"it has {len(betas)} PP_BETA, but PP_HEADER counts {projectors}")
    return [
        Element("PP_HEADER", attributes),
        *(table(tag, block) for tag in TABLES for block in blocks(text, tag)),
        *(projector(number, block) for number, block in enumerate(betas, 1)),
        *(couplings(block, projectors) for block in blocks(text, "PP_DIJ") if projectors),
    ]
