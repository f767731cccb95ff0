"""Folders of species: an orbital file and a pseudopotential for each element."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
from ase.data import chemical_symbols

from ..formats.abacus_orbitals import format_orbitals, read_orbitals
from ..formats.upf import Upf, format_upf
from ..model import InputError, Needs, Species, warn
from ..output import replace_file
from .pseudo_atom import ORBITAL_CUTOFF_RY


def find_file(folder: Path, symbol: str, suffix: str, named: Collection[str] = ()) -> Path:
    """Gives the file that is named, or else the one whose name starts with the element, as in O_2s1p.orb."""
    wanted = sorted(name for name in named if name.lower().endswith(f".{suffix}"))
    if len(wanted) > 1:
        raise InputError(
            f"{symbol} can have only one .{suffix} file, but the structure names {' and '.join(wanted)}"
        )
    if wanted and (folder / wanted[0]).is_file():
        return folder / wanted[0]
    pattern = re.compile(rf"{symbol}([^a-z].*)?\.{suffix}", re.IGNORECASE)
    found = sorted(path for path in folder.iterdir() if pattern.fullmatch(path.name))
    if len(found) != 1:
        names = ", ".join(path.name for path in found) or "none"
        raise InputError(f"{folder}: needs exactly one .{suffix} file for {symbol}, but has {names}")
    if wanted:
        warn(f"{folder}: has no {wanted[0]}, which the structure names, so {found[0].name} is used")
    return found[0]


def read_species(
    folder: Path, atomic_number: int, needs: Needs = Needs.ORBITALS, named: Collection[str] = ()
) -> Species:
    symbol = chemical_symbols[atomic_number]
    orb = find_file(folder, symbol, "orb", named) if Needs.ORBITALS in needs else None
    upf = Upf(find_file(folder, symbol, "upf", named), symbol)
    pseudo = upf.pseudopotential() if Needs.PSEUDOPOTENTIAL in needs else None
    if orb is None:
        return Species(
            atomic_number, upf.valence, 0, [], np.zeros((0, 0)), np.zeros(0), upf.path.name, pseudo
        )
    spacing, angular_momenta, orbitals = read_orbitals(orb, symbol)
    potential = upf.neutral_atom_potential(spacing * np.arange(orbitals.shape[1], dtype=np.float64))
    source = f"{orb.name} and {upf.path.name}"
    return Species(atomic_number, upf.valence, spacing, angular_momenta, orbitals, potential, source, pseudo)


def write_species(folder: Path, species: Species) -> None:
    """As X.upf and X.orb."""
    assert species.pseudopotential is not None
    symbol = chemical_symbols[species.atomic_number]
    upf = format_upf(symbol, species.valence, species.pseudopotential, species.source)
    replace_file(folder / f"{symbol}.upf", upf.encode())
    replace_file(folder / f"{symbol}.orb", format_orbitals(symbol, species, ORBITAL_CUTOFF_RY).encode())
