"""A constraints workload from GROMACS's files."""

from pathlib import Path

import numpy as np

from ..formats.gromacs.coordinates import read_coordinates
from ..formats.gromacs.topology import read_topology
from ..model import BondedStep, InputError
from .free_flight import take_step


def read_step(structure: Path, topology: Path, all_bonds: bool) -> BondedStep:
    x, v, box = read_coordinates(structure)
    masses, pairs, lengths = read_topology(topology, all_bonds)
    if len(masses) != len(x):
        raise InputError(f"{structure} has {len(x)} atoms, but {topology} has {len(masses)}")
    unique, counts = np.unique(np.sort(pairs), axis=0, return_counts=True)
    for i, j in unique[(counts > 1) | (unique[:, 0] == unique[:, 1])]:
        raise InputError(f"{topology}: atoms {i + 1} and {j + 1} are constrained twice, or are the same atom")
    for i, j in pairs[(x[pairs[:, 0]] == x[pairs[:, 1]]).all(axis=1)]:
        raise InputError(f"{structure}: the bonded atoms {i + 1} and {j + 1} are in the same place")
    return take_step(x, v, masses, pairs, lengths, box)
