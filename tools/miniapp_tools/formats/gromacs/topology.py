"""Masses and constraints from a GROMACS topology.

ParmEd's topology class is not used, because it drops [ constraints ] sections and the lengths of all but
harmonic bonds.
"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...model import Floats, InputError, Integers
from .preprocessor import Preprocessor

CHEMICAL_BONDS = {1, 2, 3, 4}  # the function types that grompp turns into constraints and that have a length


@dataclass
class Molecule:
    names: list[str] = field(default_factory=list)
    bond_types: list[str] = field(default_factory=list)
    masses: list[float] = field(default_factory=list)
    constraints: list[tuple[int, int, float]] = field(default_factory=list)

    def index(self, number: int | str) -> int:
        if not 1 <= int(number) <= len(self.names):
            raise ValueError(f"the molecule has no atom {number}")
        return int(number) - 1


def number(word: str) -> float:
    try:
        return float(word.lower().replace("d", "e"))
    except ValueError:
        raise ValueError(f"'{word}' is neither a number nor a macro") from None


class TopologyReader:
    def __init__(self, all_bonds: bool) -> None:
        self.all_bonds = all_bonds
        self.atom_types: dict[str, tuple[str, float]] = {}  # the bond type and the mass
        self.lengths: dict[tuple[str, int, frozenset[str]], float] = {}
        self.molecules: dict[str, Molecule] = {}
        self.current = Molecule()
        self.system: list[Molecule] = []

    def read_line(self, section: str, words: list[str]) -> None:
        match section:
            case "atomtypes":
                # name [bond type] [atomic number] mass charge particle-type ...
                particle = max(
                    n for n, word in enumerate(words) if n >= 3 and word.upper() in ("A", "S", "V", "D")
                )
                bond_type = words[1] if particle > 3 and not words[1].isdigit() else words[0]
                self.atom_types[words[0].upper()] = (bond_type.upper(), number(words[particle - 2]))
            case "bondtypes" | "constrainttypes":
                kinds = frozenset(word.upper() for word in words[:2])
                self.lengths[section.removesuffix("types") + "s", int(words[2]), kinds] = number(words[3])
            case "moleculetype":
                self.current = self.molecules[words[0].upper()] = Molecule()
            case "atoms":
                self.add_atom(words)
            case "bonds" | "constraints":
                self.add_bond(section, words)
            case "settles":
                oxygen, last = self.current.index(words[0]), self.current.index(int(words[0]) + 2)
                oh, hh = number(words[2]), number(words[3])
                self.current.constraints += [
                    (oxygen, oxygen + 1, oh),
                    (oxygen, last, oh),
                    (oxygen + 1, last, hh),
                ]
            case "molecules":
                if words[0].upper() not in self.molecules or int(words[1]) < 0:
                    raise ValueError("it needs the name of a [ moleculetype ] and a count")
                self.system += int(words[1]) * [self.molecules[words[0].upper()]]

    def add_atom(self, words: list[str]) -> None:
        if int(words[0]) != len(self.current.names) + 1:
            raise ValueError("atoms must be numbered 1, 2, 3, ...")
        bond_type, mass = self.atom_types.get(words[1].upper(), (words[1].upper(), None))
        mass = number(words[7]) if len(words) > 7 else mass
        if mass is None or not 0 < mass < np.inf:
            raise ValueError("the atom needs a positive mass; virtual sites are not supported")
        self.current.names.append(words[4].upper())
        self.current.bond_types.append(bond_type)
        self.current.masses.append(mass)

    def add_bond(self, section: str, words: list[str]) -> None:
        molecule = self.current
        function = int(words[2]) if len(words) > 2 else 1
        if section == "bonds" and function not in CHEMICAL_BONDS:
            return
        i, j = molecule.index(words[0]), molecule.index(words[1])
        to_hydrogen = any(molecule.names[atom].startswith("H") for atom in (i, j))
        if section == "bonds" and not (self.all_bonds or to_hydrogen):
            return
        kinds = (molecule.bond_types[i], molecule.bond_types[j])
        length = (
            number(words[3]) if len(words) > 3 else self.lengths.get((section, function, frozenset(kinds)))
        )
        if length is None or not 0 < length < np.inf:
            raise ValueError(f"no positive length is given here or for the types {' and '.join(kinds)}")
        molecule.constraints.append((i, j, length))


def read_topology(path: Path, all_bonds: bool) -> tuple[Floats, Integers, Floats]:
    """The masses, the constrained pairs of atoms (from 0) and their lengths."""
    reader = TopologyReader(all_bonds)
    section = ""
    for place, line in Preprocessor(path).lines(path):
        if line.startswith("["):
            section = line.strip("[] \t").lower()
            if section == "intermolecular_interactions":  # comes last, and is never constrained
                break
            continue
        try:
            reader.read_line(section, line.split())
        except (ValueError, IndexError) as error:
            cause = "it has too few fields" if isinstance(error, IndexError) else error
            raise InputError(f"{place}: [ {section} ] line '{' '.join(line.split())}': {cause}") from None
    if not reader.system:
        raise InputError(f"{path}: lists no [ molecules ]")

    masses: list[float] = []
    constraints: list[tuple[int, int, float]] = []
    for molecule in reader.system:
        constraints += [(i + len(masses), j + len(masses), length) for i, j, length in molecule.constraints]
        masses += molecule.masses
    table = np.array(constraints).reshape(-1, 3)
    return np.array(masses), table[:, :2].astype(np.int64), table[:, 2]
