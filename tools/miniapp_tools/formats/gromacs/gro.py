"""GROMACS's .gro files, read by their columns as grompp reads them."""

import re
from pathlib import Path

import numpy as np

from ...model import Floats, InputError, warn
from ..fields import parse_columns, parse_number
from ..frame import Frame

RESIDUE, NAME, SERIAL = slice(5, 10), slice(10, 15), slice(15, 20)
NUMBERS = SERIAL.stop
BOX_ORDER = [0, 4, 8, 1, 2, 3, 5, 6, 7]  # The file gives the diagonal first.
Line = tuple[int, str]


def significant_lines(text: str) -> list[Line]:
    lines = enumerate(text.split("\n"), 1)
    return [(number, line) for number, line in lines if line.strip() and line.lstrip()[0] not in ";#"]


def atom_count(lines: list[Line], at: int) -> int | None:
    """A title may be blank or a number, so the count is known by the atom's line that follows it."""
    count = re.match(r"\s*\+?(\d+)(\s|;|#|$)", lines[at][1])
    atom = at + 1 < len(lines) and re.search(r"(\d*\.\d+\D.*){2}\.\d", lines[at + 1][1])
    return int(count[1]) if count and atom else None


def field_width(line: str) -> int:
    """The distance between decimal points gives the width, so that a file may have any precision."""
    points = [found.start() for found in re.finditer(r"\.", line[NUMBERS:])]
    if len(points) < 3 or points[1] - points[0] != points[2] - points[1]:
        raise ValueError("x, y and z must be in columns of one width, from column 21 on")
    return points[1] - points[0]


def read_atom(line: str, width: int) -> list[float]:
    """Gives the position, and then the velocity if there is one."""
    if len(line[SERIAL].split()) > 1:
        raise ValueError("its fields have left their columns")
    numbers = re.split("[;#]", line[NUMBERS:])[0].rstrip()
    return parse_columns(numbers, width, 6 if len(numbers) > 3 * width else 3)


def read_box(line: str, atoms: int) -> Floats:
    words, box = re.split("[;#]", line)[0].split(), np.zeros(9)
    if len(words) not in (3, 9):
        raise ValueError(f"the box after its {atoms} atoms needs 3 or 9 numbers")
    box[BOX_ORDER[: len(words)]] = [parse_number(word) for word in words]
    return box.reshape(3, 3)


def read_frame(path: Path, lines: list[Line]) -> Frame:
    """The lines are those of the atoms, and then that of the box."""
    atoms, values = [line for _, line in lines[:-1]], np.full((len(lines) - 1, 6), np.nan)
    number, line = lines[0]
    try:
        width = field_width(line)
        for row, (number, line) in zip(values, lines, strict=False):  # noqa: B007
            found = read_atom(line, width)
            row[: len(found)] = found
        number, line = lines[-1]
        box = read_box(line, len(atoms))
    except ValueError as error:
        raise InputError(f"{path}:{number}: {error}: {line}") from None
    at_rest = np.isnan(values[:, 3])
    if at_rest.any() and not at_rest.all():
        warn(f"{path}: {at_rest.sum()} of its {len(atoms)} atoms have no velocity, so they start at rest")
    velocities = None if at_rest.all() else np.nan_to_num(values[:, 3:])
    names, residues = ([line[field].strip() for line in atoms] for field in (NAME, RESIDUE))
    return Frame(names, residues, values[:, :3].copy(), velocities, box)


def read_gro(path: Path, text: str, last: bool = False) -> Frame:
    """Gives the first frame, as grompp does, or else the last."""
    lines, at, frame = significant_lines(text), 0, None
    while at < len(lines) and (last or frame is None):
        count = atom_count(lines, at)
        if not count:
            at += 1
            continue
        frame = lines[at + 1 : at + count + 2]
        if len(frame) <= count:
            raise InputError(f"{path}:{lines[at][0]}: {count} atoms and a box must follow, but the file ends")
        at += count + 2
    if frame is None:
        raise InputError(f"{path}: has no atoms, or no line with their count before them")
    return read_frame(path, frame)
