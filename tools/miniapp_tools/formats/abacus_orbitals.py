"""ABACUS's numerical atomic orbitals."""

import re
from pathlib import Path

import numpy as np

from ..model import Floats, InputError, Species
from ..text import read_text
from .fields import HIGHEST_L, check_element, format_numbers, parse_numbers

SHELLS = "SPDFGHIK"


def read_orbitals(path: Path, symbol: str) -> tuple[float, list[int], Floats]:
    """The spacing, the angular momenta in order, and a row of R(r) for each."""
    text = re.sub(r"[#!].*", "", read_text(path))
    header, *sections = re.split(r"\bType\s+L\s+N\b", text, flags=re.IGNORECASE)

    def field(name: str) -> str:
        match = re.search(rf"^\s*{name}\s+(\S+)", header, re.IGNORECASE | re.MULTILINE)
        if not match:
            raise InputError(f"{path}: has no '{name}' line, so it is not an ABACUS orbital file")
        return match[1]

    check_element(path, field("Element"), symbol)
    points, spacing = (float(parse_numbers(path, name, field(name))[0]) for name in ("Mesh", "dr"))
    if points < 4 or spacing <= 0:
        raise InputError(f"{path}: needs a Mesh of at least 4 and a positive dr")
    functions = {}
    for number, section in enumerate(sections, 1):
        values = parse_numbers(path, f"radial function {number}", section)
        if values.size != points + 3:
            raise InputError(f"{path}: radial function {number} has {values.size - 3} values, not {points:g}")
        functions[int(values[1]), int(values[2])] = values[3:]

    counts = re.findall(rf"Number\s+of\s+([{SHELLS}])orbital\W*(\d+)", header.upper(), re.IGNORECASE)
    declared = sorted((SHELLS.index(shell), n) for shell, count in counts for n in range(int(count)))
    if not declared or declared != sorted(functions) or len(sections) != len(functions):
        raise InputError(f"{path}: holds {len(sections)} radial functions that its header does not match")
    if declared[-1][0] > HIGHEST_L:
        raise InputError(f"{path}: angular momentum l = {declared[-1][0]} is above the limit of {HIGHEST_L}")
    return spacing, [l for l, _ in declared], np.array([functions[key] for key in declared])


def format_orbitals(symbol: str, species: Species, cutoff_ry: float) -> str:
    ls = species.angular_momenta
    lines = [
        f"Element {symbol}",
        f"Energy Cutoff(Ry) {cutoff_ry:g}",
        f"Radius Cutoff(a.u.) {species.radii[-1]:g}",
        f"Lmax {max(ls)}",
        *(f"Number of {SHELLS[l]}orbital--> {ls.count(l)}" for l in range(max(ls) + 1)),
        "SUMMARY END\n",
        f"Mesh {species.radii.size}",
        f"dr {species.spacing:g}",
    ]
    for n, (l, values) in enumerate(zip(ls, species.orbitals, strict=True)):
        lines += ["Type L N", f"0 {l} {n - ls.index(l)}", format_numbers(values)]
    return "\n".join(lines) + "\n"
