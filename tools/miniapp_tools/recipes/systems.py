"""Periodic structures, their species and their grids."""

from pathlib import Path

import numpy as np
from ase.data import chemical_symbols
from scipy.fft import next_fast_len

from ..formats.structures.any_format import read_structure
from ..model import Floats, InputError, Integers, Needs, System
from .pseudo_atom import ELEMENTS, built_in_species
from .species_files import read_species

BOHR_IN_ANGSTROM = 0.529177210903


def make_system(
    cell: Floats,
    positions: Floats,
    numbers: Integers,
    species_dir: Path | None = None,
    needs: Needs = Needs.ORBITALS,
) -> System:
    """From Angstrom."""
    species = {}
    for z in sorted(set(numbers.tolist())):
        if species_dir is None and z not in ELEMENTS:
            raise InputError(f"only H and O are built in, so {chemical_symbols[z]} needs --species-dir")
        species[z] = (
            built_in_species(z, needs) if species_dir is None else read_species(species_dir, z, needs)
        )
    return System(cell / BOHR_IN_ANGSTROM, positions / BOHR_IN_ANGSTROM, numbers, species)


def read_system(path: Path, species_dir: Path | None, needs: Needs = Needs.ORBITALS) -> System:
    atoms = read_structure(path)
    return make_system(np.array(atoms.cell), atoms.positions, atoms.numbers, species_dir, needs)


def least_grid(cell: Floats, cutoff: float) -> list[int]:
    """The grid that holds a sphere twice as wide as the bands', for a cutoff in Hartree."""
    return [
        2 * int(2 * np.sqrt(2 * cutoff) * length / (2 * np.pi)) + 1 for length in np.linalg.norm(cell, axis=1)
    ]


def fast_grid(cell: Floats, cutoff: float) -> list[int]:
    """The same, rounded up to products of 2, 3 and 5."""
    return [next_fast_len(points, real=True) for points in least_grid(cell, cutoff)]
