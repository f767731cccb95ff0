"""ABACUS's STRU files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import ase
import numpy as np

from ...model import BOHR_IN_ANGSTROM, Floats, InputError
from ..fields import parse_number
from .elements import stated_element

SECTIONS = {
    *("ATOMIC_SPECIES", "NUMERICAL_ORBITAL", "LATTICE_CONSTANT", "LATTICE_VECTORS", "ATOMIC_POSITIONS"),
    *("LATTICE_PARAMETERS", "NUMERICAL_DESCRIPTOR", "ABFS_ORBITAL", "ABFS_JLES_ORBITAL", "PAW_FILES"),
}
COMMENT = re.compile(r"#|//(?!\S*\.(?:upf|orb))", re.IGNORECASE)  # A path may hold a doubled slash.
CENTRED = "cartesian_angstrom_center_"
SPECIES_FILES = "species_files"  # This key of an Atoms' info maps each symbol to the names of its files.


class Line(NamedTuple):
    place: str
    words: list[str]

    def numbers(self, count: int) -> list[float]:
        """Whatever follows them, such as an atom's freedom to move or its velocity, is not needed."""
        try:
            if len(self.words) < count:
                raise ValueError(f"it needs {count} numbers")
            return [parse_number(word) for word in self.words[:count]]
        except ValueError as error:
            raise self.fault(str(error)) from None

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.place}: '{' '.join(self.words)}': {cause}")


def is_stru(head: bytes) -> bool:
    return re.search(rb"(?im)(^|\r)\s*LATTICE_CONSTANT\b", head) is not None


def read_sections(path: Path, text: str) -> dict[str, list[Line]]:
    sections: dict[str, list[Line]] = {}
    lines: list[Line] = []
    for number, raw in enumerate(text.split("\n"), 1):
        line = Line(f"{path}:{number}", COMMENT.split(raw)[0].split())
        if line.words and (name := line.words[0].upper()) in SECTIONS:
            if name in sections:
                raise line.fault("this section comes twice")
            lines = sections[name] = [Line(line.place, line.words[1:])] if line.words[1:] else []
        elif line.words:
            lines.append(line)
    for name in ("ATOMIC_SPECIES", "LATTICE_CONSTANT", "LATTICE_VECTORS", "ATOMIC_POSITIONS"):
        if not sections.get(name):
            raise InputError(f"{path}: has no {name}, which is needed since no INPUT file is read")
    return sections


def read_lattice(sections: dict[str, list[Line]]) -> tuple[float, Floats]:
    """Gives the lattice constant and the cell, in Angstrom."""
    first, vectors = sections["LATTICE_CONSTANT"][0], sections["LATTICE_VECTORS"]
    constant = BOHR_IN_ANGSTROM * first.numbers(1)[0]
    if constant <= 0:
        raise first.fault("the lattice constant must be positive")
    if len(vectors) != 3:
        raise vectors[-1].fault("LATTICE_VECTORS needs three lines")
    return constant, constant * np.array([line.numbers(3) for line in vectors])


def to_angstrom(kind: Line, coordinates: Floats, constant: float, cell: Floats) -> Floats:
    name = kind.words[0].lower()
    units = {"cartesian": constant, "cartesian_au": BOHR_IN_ANGSTROM, "cartesian_angstrom": 1.0}
    if name == "direct":
        return coordinates @ cell
    if name in units:
        return units[name] * coordinates
    if name in (CENTRED + axes for axes in ("xy", "xz", "yz", "xyz")):
        centred = np.array([axis in name.removeprefix(CENTRED) for axis in "xyz"])
        return np.asarray(coordinates + centred * cell.sum(axis=0) / 2)
    raise kind.fault("the coordinates must be Direct, Cartesian, Cartesian_au or Cartesian_angstrom")


def element_of(species: Line) -> str:
    if "empty" in species.words[0].lower():
        raise species.fault("orbitals with no atom are not supported")
    try:
        return stated_element(species.words[0])
    except ValueError as error:
        raise species.fault(str(error)) from None


def read_atoms(species: list[Line], lines: list[Line]) -> Iterator[tuple[str, list[float]]]:
    """Each species has its label, its magnetic moment, its count of atoms, and a line for each atom."""
    for one in species:
        if len(lines) < 3 or lines[0].words[0] != one.words[0]:
            cause = f"ATOMIC_POSITIONS needs {one.words[0]}, a magnetic moment and a count of atoms next"
            raise (lines[0] if lines else one).fault(cause)
        _, moment, counted, *lines = lines
        moment.numbers(1)
        (count,) = counted.numbers(1)
        if count not in range(len(lines) + 1):
            raise counted.fault("so many atoms do not follow")
        yield from ((element_of(one), line.numbers(3)) for line in lines[: int(count)])
        lines = lines[int(count) :]
    for line in lines:
        raise line.fault("this comes after the last atom that is counted")


def species_files(sections: dict[str, list[Line]]) -> dict[str, set[str]]:
    files: dict[str, set[str]] = defaultdict(set)
    species = sections["ATOMIC_SPECIES"]
    for one in species:
        files[element_of(one)].update(Path(name).name for name in one.words[2:3])
    for one, orbital in zip(species, sections.get("NUMERICAL_ORBITAL", []), strict=False):
        files[element_of(one)].add(Path(orbital.words[0]).name)
    return dict(files)


def stru_structure(path: Path, text: str) -> ase.Atoms:
    sections = read_sections(path, text)
    constant, cell = read_lattice(sections)
    kind, *lines = sections["ATOMIC_POSITIONS"]
    atoms = list(read_atoms(sections["ATOMIC_SPECIES"], lines))
    positions = to_angstrom(kind, np.reshape([x for _, x in atoms], (-1, 3)), constant, cell)
    info = {SPECIES_FILES: species_files(sections)}
    return ase.Atoms([symbol for symbol, _ in atoms], positions, cell=cell, info=info)
