"""Chooses the reader of a periodic structure."""

import io
from pathlib import Path

import ase.io
import numpy as np
from ase.io.formats import filetype, ioformats, open_with_compression

from ...model import InputError
from ...text import decode_text
from ..tidy import tidy
from .biomolecular import gro_structure, pdb_structure
from .cif import cif_structure
from .occupancy import require_full
from .stru import is_stru, stru_structure

# ASE reads the other formats. It has no reader of STRU, and those of the rest guess elements.
OWN_READERS = {
    "cif": cif_structure,
    "gromacs": gro_structure,
    "proteindatabank": pdb_structure,
    "stru": stru_structure,
}
HEAD_BYTES = 2**16
FLATTEST = 1e-6  # A cell's volume must be at least this fraction of the product of its sides.


def uncompressed_text(path: Path) -> str:
    return decode_text(path, open_with_compression(str(path), "rb"))


def tidied(path: Path, name: str) -> Path | io.StringIO | io.BytesIO:
    """Gives what to hand to ASE's reader of that format, which for CIF wants its text as bytes."""
    binary = ioformats[name].isbinary and name != "cif"
    if binary or not ioformats[name].acceptsfd:
        return path
    text = tidy(uncompressed_text(path), name)
    return io.BytesIO(text.encode()) if name == "cif" else io.StringIO(text)


def format_of(path: Path) -> str:
    if path.is_file():
        with path.open("rb") as stream:
            if path.name == "STRU" or is_stru(stream.read(HEAD_BYTES)):
                return "stru"
    return filetype(str(path))


def read_with_ase(path: Path, name: str) -> ase.Atoms:
    atoms = ase.io.read(tidied(path, name), format=name, do_not_split_by_at_sign=True)
    assert isinstance(atoms, ase.Atoms)
    sites = atoms.info.get("occupancy")
    shares = [share for site in sites.values() for share in site.items()] if isinstance(sites, dict) else []
    for symbol, occupancy in (*shares, *zip(atoms.symbols, atoms.arrays.get("occupancy", []), strict=False)):
        require_full(symbol, occupancy)
    return atoms


def read_structure(path: Path) -> ase.Atoms:
    """Of several frames this takes the last."""
    try:
        name = format_of(path)
        atoms = (
            OWN_READERS[name](path, uncompressed_text(path))
            if name in OWN_READERS
            else read_with_ase(path, name)
        )
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except ValueError as error:
        raise InputError(f"{path}: cannot be read: {error}") from None
    except Exception as error:  # The libraries' readers raise errors of every type.
        raise InputError(f"{path}: cannot be read ({type(error).__name__}: {error})") from None
    cell = np.array(atoms.cell)
    if not abs(np.linalg.det(cell)) > FLATTEST * np.linalg.norm(cell, axis=1).prod():
        raise InputError(f'{path}: has no periodic cell; an .xyz file gives one as Lattice="..." on line 2')
    if len(atoms) == 0 or not np.isfinite(atoms.positions).all():
        raise InputError(f"{path}: has no atoms, or a position that is not finite")
    return atoms
