"""Masses and constraints from a GROMACS topology, as grompp derives them.

ParmEd's reader is not used, because it drops [ constraints ] sections and the lengths of all but harmonic
bonds.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...model import Floats, InputError, Integers, warn
from ..fields import parse_number
from .molecule import Molecule
from .preprocessor import Preprocessor
from .sections import VIRTUAL_SITES, in_sections

CHEMICAL_BONDS = {1, 2, 3, 4}  # grompp turns bonds of these function types into constraints.
FUNCTIONS = {"bonds": range(1, 11), "constraints": range(1, 3), "settles": range(1, 2)}
SITE_PARTICLES, SHELL_PARTICLES = ("V", "D"), ("S", "B")
PARTICLES = ("A", "N", *SITE_PARTICLES, *SHELL_PARTICLES)
TYPE_COLUMN, NAME_COLUMN, MASS_COLUMN = 1, 4, 7  # These are columns of [ atoms ].


class AtomType(NamedTuple):
    bond_type: str
    mass: float
    particle: str


@dataclass(frozen=True)
class Topology:
    """The whole system. Virtual sites and shells count as atoms here, and may have no mass."""

    names: list[str]
    masses: Floats
    pairs: Integers
    lengths: Floats


def number(word: str) -> float:
    try:
        return parse_number(word)
    except ValueError:
        raise ValueError(f"'{word}' is neither a finite number nor a macro that stands for one") from None


def function_type(section: str, word: str) -> int:
    if not (word.isdecimal() and int(word) in FUNCTIONS[section]):
        raise ValueError(f"'{word}' is no function type of [ {section} ]")
    return int(word)


class TopologyReader:
    def __init__(self, all_bonds: bool) -> None:
        self.all_bonds = all_bonds
        self.atom_types: dict[str, AtomType] = {}
        self.lengths: dict[tuple[str, int, frozenset[str]], float] = {}
        self.molecules: dict[str, Molecule] = {}
        self.current = Molecule()
        self.blocks: list[tuple[Molecule, int]] = []
        self.intermolecular = False
        self.place = ""  # Messages about the present line start with this.

    def read(self, path: Path) -> None:
        for place, section, words in in_sections(Preprocessor(path).lines(path)):
            self.place = f"{place}: [ {section} ] line '{' '.join(words)}'"
            try:
                self.read_line(section, words)
            except (ValueError, IndexError) as error:
                cause = "it has too few fields" if isinstance(error, IndexError) else error
                raise InputError(f"{self.place}: {cause}") from None
        if not self.blocks:
            raise InputError(f"{path}: lists no [ molecules ]")

    def read_line(self, section: str, words: list[str]) -> None:
        match section:
            case "intermolecular_interactions":
                self.intermolecular = True
            case "bonds" | "constraints" | "settles" if self.intermolecular:
                if section != "bonds" or function_type(section, words[2]) in CHEMICAL_BONDS:
                    raise ValueError("constraints and chemical bonds cannot join two molecules")
            case "atomtypes":
                self.add_atom_type(words)
            case "bondtypes" | "constrainttypes":
                self.add_length(section.removesuffix("types") + "s", words)
            case "moleculetype":
                if words[0] in self.molecules:
                    raise ValueError(f"the molecule {words[0]} is defined twice")
                self.current = self.molecules[words[0]] = Molecule(place=self.place)
            case "atoms":
                self.add_atom(words)
            case "bonds" | "constraints":
                self.add_bond(section, words)
            case "settles":
                self.add_settle(words)
            case "molecules":
                self.add_block(words)
            case _ if section in VIRTUAL_SITES:
                builders = int(section[-1]) if section[-1].isdecimal() else 0
                site, *atoms = (self.current.index(words[n]) for n in range(1 + builders))
                self.current.sites[site] = set(atoms)

    def add_atom_type(self, words: list[str]) -> None:
        """The columns are: name, [bond type], [atomic number], mass, charge, particle type, and more."""
        column = next((n for n in (5, 3, 4) if n < len(words) and words[n].upper() in PARTICLES), None)
        if column is None:
            raise ValueError("it has no particle type, such as A, after the mass and the charge")
        name, optional = words[0], words[1 : column - 2]
        has_bond_type = len(optional) == 2 or (optional and not optional[0].isdecimal())
        new = AtomType(
            optional[0] if has_bond_type else name, number(words[column - 2]), words[column].upper()
        )
        if self.atom_types.get(name, new) != new:
            warn(f"{self.place}: this replaces an earlier definition of {name}")
        self.atom_types[name] = new

    def add_length(self, section: str, words: list[str]) -> None:
        function = function_type(section, words[2])
        if function in CHEMICAL_BONDS:
            key, length = (section, function, frozenset(words[:2])), self.length(words[3])
            if self.lengths.get(key, length) != length:
                warn(f"{self.place}: this replaces an earlier length of {self.lengths[key]:g}")
            self.lengths[key] = length

    def add_atom(self, words: list[str]) -> None:
        molecule, atom, type_name = self.current, len(self.current.names), words[TYPE_COLUMN]
        if int(words[0]) != atom + 1:
            raise ValueError("atoms must be numbered 1, 2, 3, ...")
        atom_type = self.atom_types.get(type_name, AtomType(type_name, math.nan, "A"))
        mass = number(words[MASS_COLUMN]) if len(words) > MASS_COLUMN else atom_type.mass
        molecule.names.append(words[NAME_COLUMN])
        molecule.bond_types.append(atom_type.bond_type)
        molecule.masses.append(mass)
        if math.isnan(mass):
            molecule.faults.append(f"{self.place}: it gives no mass, and [ atomtypes ] has no {type_name}")
        if atom_type.particle in SITE_PARTICLES:
            molecule.sites[atom] = set()
        if atom_type.particle in SHELL_PARTICLES:
            molecule.shells.add(atom)

    def add_bond(self, section: str, words: list[str]) -> None:
        molecule = self.current
        function = function_type(section, words[2]) if len(words) > 2 else 1
        i, j = molecule.index(words[0]), molecule.index(words[1])
        to_hydrogen = any(molecule.names[atom].startswith(("H", "h")) for atom in (i, j))
        if section == "bonds" and not (function in CHEMICAL_BONDS and (self.all_bonds or to_hydrogen)):
            return
        types = (molecule.bond_types[i], molecule.bond_types[j])
        default = self.lengths.get((section, function, frozenset(types)), 0)
        self.constrain(i, j, self.length(words[3]) if len(words) > 3 else default)

    def add_settle(self, words: list[str]) -> None:
        function_type("settles", words[1])
        oxygen, last = self.current.index(words[0]), self.current.index(int(words[0]) + 2)
        self.constrain(oxygen, oxygen + 1, self.length(words[2]))
        self.constrain(oxygen, last, number(words[2]))
        self.constrain(oxygen + 1, last, self.length(words[3]))

    def length(self, word: str) -> float:
        length = number(word)
        if "d" in word.lower():
            warn(f"{self.place}: {word} is taken as {length:g}, but grompp does not read a D exponent")
        return length

    def constrain(self, i: int, j: int, length: float) -> None:
        self.current.constraints.append((i, j, length))
        if length <= 0:
            types = " and ".join(self.current.bond_types[atom] for atom in (i, j))
            self.current.faults.append(
                f"{self.place}: no positive length is given here or for the types {types}"
            )

    def add_block(self, words: list[str]) -> None:
        """As for grompp, a name in other letter case serves if it fits one molecule only."""
        name, count = words[0], int(words[1])
        similar = [known for known in self.molecules if known.lower() == name.lower()]
        if name not in similar and len(similar) > 1:
            raise ValueError(f"it may mean {' or '.join(similar)}")
        if not similar or count < 0:
            raise ValueError("it needs the name of a [ moleculetype ] and a count")
        if count:
            self.blocks.append((self.molecules[name if name in similar else similar[0]], count))

    @property
    def atom_count(self) -> int:
        return sum(count * len(molecule.names) for molecule, count in self.blocks)

    def topology(self) -> Topology:
        names: list[str] = []
        masses, pairs, lengths = [], [], []
        for molecule, count in self.blocks:
            molecule.validate()
            table = np.reshape(molecule.constraints_between_masses(), (-1, 3))
            first_atoms = len(names) + len(molecule.names) * np.arange(count)
            pairs.append((first_atoms[:, None, None] + table[:, :2].astype(np.int64)).reshape(-1, 2))
            lengths.append(np.tile(table[:, 2], count))
            masses.append(np.tile(molecule.masses, count))
            names += count * molecule.names
        return Topology(names, np.concatenate(masses), np.concatenate(pairs), np.concatenate(lengths))


def read_topology(path: Path, all_bonds: bool) -> tuple[Floats, Integers, Floats]:
    """Gives the masses, the constrained pairs of atoms (from 0) and their lengths."""
    reader = TopologyReader(all_bonds)
    reader.read(path)
    topology = reader.topology()
    return topology.masses, topology.pairs, topology.lengths
