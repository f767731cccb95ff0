"""Periodic structures, their species and their grids."""

import io
from pathlib import Path

import ase.io
import numpy as np
from ase.data import chemical_symbols
from ase.io.formats import filetype, get_compression, ioformats
from scipy.fft import next_fast_len

from ..formats.tidy import tidy
from ..model import Floats, InputError, Integers, Needs, System
from ..text import read_text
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


def tidied(path: Path, name: str) -> Path | io.StringIO | io.BytesIO:
    """What to give ASE's reader of that format, which for CIF wants its text as bytes."""
    binary = ioformats[name].isbinary and name != "cif"
    if binary or not ioformats[name].acceptsfd or get_compression(str(path))[1]:
        return path
    text = tidy(read_text(path), name)
    return io.BytesIO(text.encode()) if name == "cif" else io.StringIO(text)


def read_system(path: Path, species_dir: Path | None, needs: Needs = Needs.ORBITALS) -> System:
    """From any format that ASE reads. Of several frames it takes the last."""
    try:
        name = filetype(str(path))
        atoms = ase.io.read(tidied(path, name), format=name, do_not_split_by_at_sign=True)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except Exception as error:  # ASE's readers raise errors of every type
        raise InputError(f"{path}: ASE cannot read it ({type(error).__name__}: {error})") from None
    assert isinstance(atoms, ase.Atoms)
    cell = np.array(atoms.cell)
    if not abs(np.linalg.det(cell)) > 1e-6 * np.linalg.norm(cell, axis=1).prod():
        raise InputError(f'{path}: has no periodic cell; an .xyz file gives one as Lattice="..." on line 2')
    if len(atoms) == 0 or not np.isfinite(atoms.positions).all():
        raise InputError(f"{path}: has no atoms, or a position that is not finite")
    return make_system(cell, atoms.positions, atoms.numbers, species_dir, needs)


def least_grid(cell: Floats, cutoff: float) -> list[int]:
    """The grid that holds a sphere twice as wide as the bands', for a cutoff in Hartree."""
    return [
        2 * int(2 * np.sqrt(2 * cutoff) * length / (2 * np.pi)) + 1 for length in np.linalg.norm(cell, axis=1)
    ]


def fast_grid(cell: Floats, cutoff: float) -> list[int]:
    """The same, rounded up to products of 2, 3 and 5."""
    return [next_fast_len(points, real=True) for points in least_grid(cell, cutoff)]
