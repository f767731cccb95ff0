"""Eight water molecules at liquid density, arranged by a short Monte Carlo run of rigid TIP3P."""

import numpy as np
from scipy.spatial.transform import Rotation

from ...model import BondedStep, Floats
from ..free_flight import THERMAL_ENERGY, take_step

MOLECULES = 8
ATOMIC_NUMBERS = np.tile([8, 1, 1], MOLECULES)
MASSES = np.tile([15.9994, 1.008, 1.008], MOLECULES)
DENSITY = 0.997 * 0.602214076  # The unit is the dalton per cubic Angstrom.
SIDE = float(MASSES.sum() / DENSITY) ** (1 / 3)

# The model is TIP3P, in Angstrom and kJ/mol: Jorgensen et al., J. Chem. Phys. 79, 926 (1983).
BOND = 0.9572
HALF_ANGLE = np.radians(104.52 / 2)
CHARGES = np.array([-0.834, 0.417, 0.417])
SIGMA, EPSILON = 3.15061, 0.636386
COULOMB = 1389.35458

# The Monte Carlo moves are Gaussian, with these widths in radians and Angstrom.
MOVES, ROTATION_STEP, TRANSLATION_STEP = 20000, 0.2, 0.12


def interaction(molecule: Floats, others: Floats) -> float:
    """With the nearest images of the others, as whole molecules."""
    others = others - SIDE * np.rint((others[:, :1] - molecule[0]) / SIDE)
    r = np.linalg.norm(others[:, :, None] - molecule, axis=-1)
    sixth = (SIGMA / r[:, 0, 0]) ** 6
    return float(COULOMB * (np.outer(CHARGES, CHARGES) / r).sum() + 4 * EPSILON * (sixth**2 - sixth).sum())


def liquid_positions() -> Floats:
    """O, H, H for each molecule, in Angstrom. Each atom is wrapped into the cell by itself."""
    random = np.random.RandomState(1)  # Its stream is frozen, unlike Generator's.
    across, along = BOND * np.sin(HALF_ANGLE), BOND * np.cos(HALF_ANGLE)
    shape = np.array([[0, 0, 0], [across, 0, along], [-across, 0, along]])
    molecules = SIDE / 2 * np.array(list(np.ndindex(2, 2, 2)))[:, None] + shape
    for move in range(MOVES):
        old = molecules[move % MOLECULES]
        others = np.delete(molecules, move % MOLECULES, axis=0)
        rotation = Rotation.from_rotvec(random.normal(0, ROTATION_STEP, 3))
        new = old[0] + random.normal(0, TRANSLATION_STEP, 3) + rotation.apply(old - old[0])
        if interaction(new, others) - interaction(old, others) < THERMAL_ENERGY * random.exponential():
            old[:] = new
    return np.asarray(molecules.reshape(-1, 3) % SIDE)


def dimer(positions: Floats) -> Floats:
    """The first molecule and the one nearest to it, each in one piece."""
    around = positions - SIDE * np.rint((positions - positions[0]) / SIDE)
    nearest = np.argsort(np.linalg.norm(around[::3] - around[0], axis=1))[:2]
    molecules = around.reshape(-1, 3, 3)[nearest]
    return np.asarray(molecules - SIDE * np.rint((molecules - molecules[:, :1]) / SIDE)).reshape(-1, 3)


def bonded_step(positions: Floats) -> BondedStep:
    """The O-H bonds, in nm and ps."""
    pairs = np.array([[3 * m, 3 * m + h] for m in range(MOLECULES) for h in (1, 2)])
    return take_step(
        positions / 10, None, MASSES, pairs, np.full(len(pairs), BOND / 10), SIDE / 10 * np.eye(3)
    )
