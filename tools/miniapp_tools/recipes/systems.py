"""Periodic structures, their species and their grids."""

from pathlib import Path

import numpy as np
from ase.data import chemical_symbols
from scipy.fft import next_fast_len

from ..formats.structures.any_format import read_structure
from ..formats.structures.stru import SPECIES_FILES
from ..model import BOHR_IN_ANGSTROM, Floats, InputError, Integers, Needs, System, warn
from .pseudo_atom import ELEMENTS, built_in_species
from .species_files import read_species


def make_system(
    cell: Floats,
    positions: Floats,
    numbers: Integers,
    species_dir: Path | None = None,
    needs: Needs = Needs.ORBITALS,
    named_files: dict[str, set[str]] | None = None,
) -> System:
    """The lengths are in Angstrom. A structure may name the files of each element."""
    species = {}
    for z in sorted(set(numbers.tolist())):
        if species_dir is None and z not in ELEMENTS:
            raise InputError(f"only H and O are built in, so {chemical_symbols[z]} needs --species-dir")
        named = (named_files or {}).get(chemical_symbols[z], set())
        if species_dir is None and named:
            warn(f"without --species-dir, the built-in species is used and not {' or '.join(sorted(named))}")
        species[z] = (
            built_in_species(z, needs) if species_dir is None else read_species(species_dir, z, needs, named)
        )
    return System(cell / BOHR_IN_ANGSTROM, positions / BOHR_IN_ANGSTROM, numbers, species)


def read_system(path: Path, species_dir: Path | None, needs: Needs = Needs.ORBITALS) -> System:
    atoms = read_structure(path)
    named_files = atoms.info.get(SPECIES_FILES)
    return make_system(np.array(atoms.cell), atoms.positions, atoms.numbers, species_dir, needs, named_files)


def least_grid(cell: Floats, cutoff: float) -> list[int]:
    """The grid that holds a sphere twice as wide as the bands', for a cutoff in Hartree."""
    return [
        2 * int(2 * np.sqrt(2 * cutoff) * length / (2 * np.pi)) + 1 for length in np.linalg.norm(cell, axis=1)
    ]


def fast_grid(cell: Floats, cutoff: float) -> list[int]:
    """The same, rounded up to products of 2, 3 and 5."""
    return [next_fast_len(points, real=True) for points in least_grid(cell, cutoff)]
