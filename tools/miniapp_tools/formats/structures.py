"""Periodic structures."""

import io
from pathlib import Path

import ase.io
import numpy as np
from ase.io.formats import filetype, get_compression, ioformats

from ..model import InputError
from ..text import read_text
from .tidy import tidy


def tidied(path: Path, name: str) -> Path | io.StringIO | io.BytesIO:
    """What to give ASE's reader of that format, which for CIF wants its text as bytes."""
    binary = ioformats[name].isbinary and name != "cif"
    if binary or not ioformats[name].acceptsfd or get_compression(str(path))[1]:
        return path
    text = tidy(read_text(path), name)
    return io.BytesIO(text.encode()) if name == "cif" else io.StringIO(text)


def read_structure(path: Path) -> ase.Atoms:
    """From any format that ASE reads. Of several frames it takes the last."""
    try:
        name = filetype(str(path))
        atoms = ase.io.read(tidied(path, name), format=name, do_not_split_by_at_sign=True)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None
    except Exception as error:  # ASE's readers raise errors of every type.
        raise InputError(f"{path}: ASE cannot read it ({type(error).__name__}: {error})") from None
    assert isinstance(atoms, ase.Atoms)
    cell = np.array(atoms.cell)
    if not abs(np.linalg.det(cell)) > 1e-6 * np.linalg.norm(cell, axis=1).prod():
        raise InputError(f'{path}: has no periodic cell; an .xyz file gives one as Lattice="..." on line 2')
    if len(atoms) == 0 or not np.isfinite(atoms.positions).all():
        raise InputError(f"{path}: has no atoms, or a position that is not finite")
    return atoms
