"""Self-consistent workloads: what is out of their scope, and the start of a trajectory."""

import math
from dataclasses import dataclass

import ase
import numpy as np
from ase.data import atomic_masses
from ase.neighborlist import neighbor_list

from ..model import Floats, InputError, Integers, System

CLOSEST = 0.5  # No two atoms may be nearer than this, in bohr.
LONGEST_BOND = 2.4  # An O-H bond ends half way across a short hydrogen bond, in bohr.
DALTON = 1822.888486209  # The unit is the electron's mass.
FEMTOSECOND = 41.341373335  # The unit is the atomic unit of time.
BOLTZMANN = 3.166811563e-6  # The unit is the Hartree per kelvin.
HYDROGEN, OXYGEN = 1, 8
NEWTON_ITERATIONS = 8
SPARE_BANDS, SPARE_FRACTION = 4, 0.2  # A smearing gets the more of these two above the filled bands.


def neighbours(system: System, reach: float) -> tuple[Integers, Integers, Floats]:
    """Atoms i and j, and the vector from i to an image of j, for each such pair within reach."""
    i, j, vectors = neighbor_list(
        "ijD", ase.Atoms(positions=system.positions, cell=system.cell, pbc=True), reach
    )
    return i, j, vectors


def check_scope(system: System, smearing: float = 0) -> None:
    if system.electrons % 2 != 0 and not smearing:
        raise InputError(
            f"an odd or fractional electron count, {system.electrons:g}, cannot fill bands two by two; "
            "give --smearing"
        )
    i, j, vectors = neighbours(system, CLOSEST)
    if i.size:
        distance = np.linalg.norm(vectors[0])
        raise InputError(f"atoms {i[0]} and {j[0]} are on top of each other, {distance:.3g} bohr apart")


def smeared_bands(system: System) -> int:
    """Gives the default number of bands for a smearing. A basis of orbitals has no more than its size."""
    filled = math.ceil(system.electrons / 2)
    wanted = filled + max(SPARE_BANDS, math.ceil(SPARE_FRACTION * filled))
    return min(wanted, system.orbital_count or wanted)


@dataclass(frozen=True)
class Bonds:
    """Each hydrogen's bond to the nearest oxygen, if it has one."""

    pairs: Integers
    vectors: Floats

    @classmethod
    def find(cls, system: System) -> "Bonds":
        i, j, vectors = neighbours(system, LONGEST_BOND)
        found = np.flatnonzero((system.atomic_numbers[i] == OXYGEN) & (system.atomic_numbers[j] == HYDROGEN))
        found = found[np.argsort(np.linalg.norm(vectors[found], axis=1), kind="stable")]
        found = found[np.unique(j[found], return_index=True)[1]]
        return cls(np.stack([i[found], j[found]], axis=1), vectors[found])

    def gradients(self, atoms: int) -> Floats:
        """Of half of each squared length: a row of 3 x atoms numbers per bond."""
        rows = np.zeros((len(self.pairs), atoms, 3))
        rows[np.arange(len(rows)), self.pairs[:, 0]] = -self.vectors
        rows[np.arange(len(rows)), self.pairs[:, 1]] = self.vectors
        return rows.reshape(len(rows), 3 * atoms)

    def restored(self, step: Floats, masses: Floats, lengths: Floats) -> Floats:
        """A step, corrected along these bonds by Newton's method so that they end with the given lengths."""
        moves = self.gradients(len(masses)) / np.repeat(masses, 3)
        for _ in range(NEWTON_ITERATIONS):
            moved = Bonds(self.pairs, self.vectors + step[self.pairs[:, 1]] - step[self.pairs[:, 0]])
            excess = ((moved.vectors**2).sum(axis=1) - lengths**2) / 2
            step = step - (np.linalg.solve(moved.gradients(len(masses)) @ moves.T, excess) @ moves).reshape(
                -1, 3
            )
        return step

    def without_stretching(self, velocities: Floats, masses: Floats) -> Floats:
        rows = self.gradients(len(masses))
        moves = rows / np.repeat(masses, 3)
        impulses = np.linalg.solve(moves @ rows.T, rows @ velocities.ravel())
        return np.asarray(velocities - (impulses @ moves).reshape(-1, 3))


def dynamics_datasets(system: System, temperature: float) -> dict[str, Floats | Integers]:
    """Bonds at their present lengths, and seeded velocities with no drift and exactly this temperature."""
    masses = DALTON * atomic_masses[system.atomic_numbers]
    bonds = Bonds.find(system)
    velocities = np.random.RandomState(1).normal(size=system.positions.shape) / np.sqrt(masses)[:, None]
    velocities = bonds.without_stretching(velocities - masses @ velocities / masses.sum(), masses)
    freedoms = velocities.size - 3 - len(bonds.pairs)
    twice_kinetic = (masses @ velocities**2).sum()
    return {
        "masses": masses,
        "velocities": velocities
        * (np.sqrt(freedoms * BOLTZMANN * temperature / twice_kinetic) if freedoms else 0),
        "constraint_pairs": bonds.pairs,
        "constraint_lengths": np.linalg.norm(bonds.vectors, axis=1),
    }
