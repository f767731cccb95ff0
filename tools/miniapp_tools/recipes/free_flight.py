"""The step that a constraints workload constrains, in GROMACS's units."""

from dataclasses import replace

import numpy as np

from ..kinds.constraints.reference import Lincs
from ..model import BondedStep, Floats, Integers

DT = 0.002
GAS_CONSTANT, TEMPERATURE = 0.00831446262, 300
THERMAL_ENERGY = GAS_CONSTANT * TEMPERATURE
CONVERGED_ORDER = 32


def take_step(
    x: Floats, v: Floats | None, masses: Floats, pairs: Integers, lengths: Floats, box: Floats
) -> BondedStep:
    """Free flight for 2 fs. Missing velocities are drawn for 300 K, with no parts along the bonds."""
    step = BondedStep(x, x, np.zeros_like(x), masses, pairs, lengths, box, DT)
    if v is None:
        drawn = np.random.RandomState(1).normal(size=x.shape) * np.sqrt(THERMAL_ENERGY / masses)[:, None]
        v = Lincs(step, order=CONVERGED_ORDER).project(drawn)
    return replace(step, x_unconstrained=x + DT * v, v_unconstrained=v)
