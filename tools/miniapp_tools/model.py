"""The problems that an input file describes."""

import warnings
from dataclasses import dataclass
from enum import Flag, auto

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Complexes = NDArray[np.complex128]
Answers = dict[str, Floats]

BOHR_IN_ANGSTROM = 0.529177210903


class InputError(Exception):
    """A file or an argument that cannot be used. The message names the cause in one line."""


class InputWarning(UserWarning):
    """A file was read, but perhaps not as its author meant. The message says how in one line."""


def warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)


class Needs(Flag):
    """What a workload needs of each species."""

    ORBITALS = auto()
    PSEUDOPOTENTIAL = auto()


@dataclass(frozen=True)
class Pseudopotential:
    """On a radial mesh of its own, in Hartree atomic units. The names are those of the input's datasets."""

    radii: Floats
    weights: Floats  # An integral over r is the sum of these times the integrand.
    local: Floats
    density: Floats  # This is 4 pi r^2 rho of the free atom.
    angular_momenta: list[int]
    strengths: Floats
    projectors: Floats  # Each angular momentum has a row of r beta(r).
    core_density: Floats | None = None  # This is rho itself, with no factor of 4 pi r^2.


@dataclass(frozen=True)
class Species:
    """One element. Tables are at r = 0, spacing, 2 spacing, ..., in Hartree atomic units."""

    atomic_number: int
    valence: float
    spacing: float
    angular_momenta: list[int]
    orbitals: Floats  # Each angular momentum has a row of R(r).
    neutral_atom_potential: Floats
    source: str
    pseudopotential: Pseudopotential | None = None

    @property
    def radii(self) -> Floats:
        return self.spacing * np.arange(self.orbitals.shape[1], dtype=np.float64)

    @property
    def orbital_count(self) -> int:
        return sum(2 * l + 1 for l in self.angular_momenta)


@dataclass(frozen=True)
class System:
    """Atoms in a periodic cell, in bohr."""

    cell: Floats
    positions: Floats
    atomic_numbers: Integers
    species: dict[int, Species]

    @property
    def volume(self) -> float:
        return abs(float(np.linalg.det(self.cell)))

    @property
    def atoms(self) -> list[tuple[Species, Floats]]:
        return [(self.species[z], x) for z, x in zip(self.atomic_numbers, self.positions, strict=True)]

    @property
    def electrons(self) -> float:
        return sum(species.valence for species, _ in self.atoms)

    @property
    def orbital_count(self) -> int:
        return sum(species.orbital_count for species, _ in self.atoms)


@dataclass(frozen=True)
class BondedStep:
    """One leap-frog step before its constraints. The names are those of the input's datasets."""

    x_before: Floats
    x_unconstrained: Floats
    v_unconstrained: Floats
    masses: Floats
    constraint_pairs: Integers
    constraint_lengths: Floats
    box: Floats
    dt: float
