"""The structure that goes with a topology."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ...model import Floats, InputError
from ...text import read_text
from ..frame import Frame
from ..pdb import read_pdb
from .gro import read_gro

READERS: dict[str, Callable[[Path, str], Frame]] = {".gro": read_gro, ".pdb": read_pdb}
SHORTEST_NAME_FIELD = 4  # A PDB file cuts an atom's name to so many characters.


def read_first_frame(path: Path) -> Frame:
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path}: the structure must be a .gro or .pdb file")
    frame = READERS[path.suffix.lower()](path, read_text(path))
    if np.triu(frame.box, 1).any() or frame.box.diagonal().min() < 0:
        raise InputError(f"{path}: the box needs its first vector along +x, and its second in the xy plane")
    return frame


def read_coordinates(path: Path) -> tuple[Floats, Floats | None, Floats]:
    """Gives the positions, any velocities, and the box, in nm and ps. No box gives rows of zeros."""
    frame = read_first_frame(path)
    return frame.positions, frame.velocities, frame.box


def differing_names(in_structure: list[str], in_topology: list[str]) -> list[int]:
    """Gives the atoms whose names differ by more than letter case, or than a field's width explains."""
    return [
        atom
        for atom, (short, full) in enumerate(zip(in_structure, in_topology, strict=True))
        if short.upper() != full.upper()[: max(len(short), SHORTEST_NAME_FIELD)]
    ]
