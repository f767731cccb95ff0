"""Positions, velocities and the box, from a .gro or .pdb file."""

import io
import warnings
from pathlib import Path

import numpy as np
import parmed
from ase.geometry import cellpar_to_cell

from ...model import Floats, InputError
from ...text import read_text
from ..tidy import tidy

READERS = {
    ".gro": ("gromacs", parmed.gromacs.GromacsGroFile),
    ".pdb": ("proteindatabank", parmed.formats.PDBFile),
}


def read_coordinates(path: Path) -> tuple[Floats, Floats | None, Floats]:
    """Positions, velocities if there are any, and the box, in nm and ps. Without a box, rows of zeros."""
    if path.suffix.lower() not in READERS:
        raise InputError(f"{path}: the structure must be a .gro or .pdb file")
    file_format, reader = READERS[path.suffix.lower()]
    file = io.StringIO(tidy(read_text(path), file_format))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # they are about residues and elements, which are not used
        try:
            structure = reader.parse(file, skip_bonds=True)
        except Exception as error:  # ParmEd's readers raise errors of every type
            cause = str(error).replace(str(file), path.name)
            raise InputError(f"{path}: ParmEd cannot read it ({type(error).__name__}: {cause})") from None
    if not structure.atoms:
        raise InputError(f"{path}: has no atoms")
    if file_format == "gromacs" and structure.box is None:
        for line in file.getvalue().splitlines()[len(structure.atoms) + 2 :]:
            raise InputError(
                f"{path}: the box after its {len(structure.atoms)} atoms needs 3 or 9 numbers: {line}"
            )

    x, v, box = structure.coordinates / 10, structure.velocities, np.zeros((3, 3))
    # A PDB file marks the lack of a cell with sides of 1 Angstrom.
    if structure.box is not None and structure.box[:3].max() > 1:
        box = np.tril(cellpar_to_cell(structure.box)).round(9) / 10
    if not all(np.isfinite(values).all() for values in (x, box, 0 if v is None else v)):
        raise InputError(f"{path}: holds a value that is not finite")
    return x, None if v is None else v / 10, box
