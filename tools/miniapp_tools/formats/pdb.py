"""PDB files, read by their columns.

gemmi's reader is not used. It regroups the atoms of residues whose numbers repeat, as they do in any large
simulation, and it reads a damaged coordinate as zero.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ase.geometry import cellpar_to_cell

from ..model import Floats, InputError
from .fields import parse_columns, parse_number
from .frame import NANOMETRE, Frame

NAME, LOCATION, RESIDUE, RESIDUE_ID = slice(12, 16), slice(16, 17), slice(17, 21), slice(21, 27)
GAP, POSITION, OCCUPANCY, ELEMENT = slice(28, 30), slice(30, 54), slice(54, 60), slice(76, 78)
SPACE_GROUP = slice(55, 66)
COORDINATE_WIDTH = 8
CELL_DECIMALS = 9  # Rounding to so many leaves exact zeros where the angles are right angles.
NO_CELL = 1.0  # A file marks the lack of a cell with sides of 1 Angstrom.


class Record(NamedTuple):
    """One ATOM or HETATM line."""

    number: int
    line: str
    position: list[float]


@dataclass
class Model:
    """The unit is the Angstrom."""

    cell: Floats
    space_group: str = ""
    records: list[Record] = field(default_factory=list)


def read_position(line: str) -> list[float]:
    if line[GAP].strip() or not line[POSITION.stop - 1 : POSITION.stop].isdigit():
        raise ValueError("x, y and z must fill columns 31 to 54")
    return parse_columns(line[POSITION], COORDINATE_WIDTH, 3)


def read_cell(line: str) -> Floats:
    parameters = [parse_number(word) for word in line.split()[1:7]]
    if len(parameters) != 6:
        raise ValueError("a cell needs three lengths and three angles")
    lengths, angles = parameters[:3], parameters[3:]
    if max(lengths) <= NO_CELL:
        return np.zeros((3, 3))
    if min(lengths) < 0 or not 2 * max(angles) < sum(angles) < 360:
        raise ValueError("no cell has these lengths and angles")
    return np.asarray(np.tril(cellpar_to_cell(parameters)).round(CELL_DECIMALS))


def read_models(path: Path, text: str, ends: tuple[str, ...], most: int | None = None) -> list[Model]:
    """Any of the records `ends` closes a model. A model with no CRYST1 has the cell of the one before."""
    models = [Model(np.zeros((3, 3)))]
    for number, line in enumerate(text.split("\n"), 1):
        model, record = models[-1], line.lstrip()[:6].upper()
        try:
            if record.startswith(("ATOM", "HETATM")):
                model.records.append(Record(number, line, read_position(line)))
            elif record == "CRYST1":
                model.cell, model.space_group = read_cell(line), line[SPACE_GROUP].strip()
            elif not record.expandtabs().isprintable() and re.search("ATOM|HETATM|CRYST1", line.upper()):
                raise ValueError("a character that cannot be seen comes before the record's name")
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}: {line}") from None
        if record.strip() in ends and model.records:
            if len(models) == most:
                break
            models.append(Model(model.cell, model.space_group))
    if not models[0].records:
        raise InputError(f"{path}: has no atoms")
    return [model for model in models if model.records]


def read_pdb(path: Path, text: str) -> Frame:
    """As grompp does, this gives every atom of the first model, and reads on past an END."""
    (model,) = read_models(path, text, ends=("ENDMDL", "MODEL"), most=1)
    names, residues = ([one.line[part].strip() for one in model.records] for part in (NAME, RESIDUE))
    positions = np.array([record.position for record in model.records])
    return Frame(names, residues, positions / NANOMETRE, None, model.cell / NANOMETRE)
