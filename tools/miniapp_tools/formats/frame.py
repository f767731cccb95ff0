"""One set of named atoms, as a .gro or PDB file lists them."""

from dataclasses import dataclass

from ..model import Floats

NANOMETRE = 10.0  # The unit is the Angstrom.


@dataclass(frozen=True)
class Frame:
    """The units are nm and ps. A box that the file does not give has rows of zeros."""

    names: list[str]
    residues: list[str]
    positions: Floats
    velocities: Floats | None
    box: Floats
