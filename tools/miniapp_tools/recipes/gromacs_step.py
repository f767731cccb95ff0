"""A constraints workload from GROMACS's files."""

from pathlib import Path

import numpy as np

from ..formats.gromacs.coordinates import differing_names, read_first_frame
from ..formats.gromacs.topology import TopologyReader
from ..model import BondedStep, InputError, warn
from .free_flight import take_step


def check_names(structure: Path, found: list[str], expected: list[str]) -> None:
    """Names that the topology gives to other atoms show another order. Others may be another convention."""
    differing, known = differing_names(found, expected), {name.upper() for name in expected}
    misplaced = [atom for atom in differing if found[atom].upper() in known]
    for atom in (misplaced or differing)[:1]:
        message = (
            f"{structure}: {len(differing)} atom names differ from the topology's, such as atom {atom + 1}, "
            f"which is {found[atom]} here and {expected[atom]} there"
        )
        if misplaced:
            raise InputError(f"{message}; put the atoms in its order, or give --ignore-names if they are")
        warn(f"{message}; the atoms are taken to be in its order")


def read_step(structure: Path, topology: Path, all_bonds: bool, ignore_names: bool = False) -> BondedStep:
    frame, reader = read_first_frame(structure), TopologyReader(all_bonds)
    reader.read(topology)
    x, v = frame.positions, frame.velocities
    if reader.atom_count != len(x):
        raise InputError(f"{structure} has {len(x)} atoms, but {topology} has {reader.atom_count}")
    system = reader.topology()
    if not ignore_names:
        check_names(structure, frame.names, system.names)
    pairs = system.pairs
    unique, counts = np.unique(np.sort(pairs), axis=0, return_counts=True)
    for i, j in unique[(counts > 1) | (unique[:, 0] == unique[:, 1])]:
        raise InputError(f"{topology}: atoms {i + 1} and {j + 1} are constrained twice, or are the same atom")
    for i, j in pairs[(x[pairs[:, 0]] == x[pairs[:, 1]]).all(axis=1)]:
        raise InputError(f"{structure}: the bonded atoms {i + 1} and {j + 1} are in the same place")

    massive = system.masses > 0
    if not massive.any():
        raise InputError(f"{topology}: has no atom with a mass")
    if not massive.all():
        warn(f"{topology}: {(~massive).sum()} virtual sites or massless shells are left out of the workload")
    renumbered = (np.cumsum(massive) - 1)[pairs]
    v = None if v is None else v[massive]
    return take_step(x[massive], v, system.masses[massive], renumbered, system.lengths, frame.box)
