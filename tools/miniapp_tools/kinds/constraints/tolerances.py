"""What LINCS's results may miss by. It follows from the rounding of the largest coordinate, up to a cap."""

from dataclasses import dataclass

import numpy as np

from ...model import BondedStep
from ..audit import Audit

# Each pair is for double and for single precision.
ROUNDINGS = 1e-12, 8 * 2.0**-23
CAPS = 1e-6, 1e-2  # These are fractions of the shortest bond, and of the virial's largest element.
# The virial may be zero, so its cap is never below the rounding in a box that is so many bonds wide.
ORDINARY_WIDTH = 100
MEASURING_ERROR = 16 * 2.0**-52  # Two measurements of the same positions differ by this fraction of them.


@dataclass(frozen=True)
class Tolerances:
    position: float
    velocity: float
    projected_velocity: float
    virial: float  # This is for one copy.
    bond_error: float
    measured_bond_error: float


def largest_coordinate(step: BondedStep, copies: list[int]) -> float:
    corners = (np.indices((2, 2, 2)).reshape(3, -1).T * np.subtract(copies, 1)) @ step.box
    positions = np.concatenate([step.x_before, step.x_unconstrained])
    return float(
        max(np.abs(positions + corners[:, None]).max(initial=0), step.constraint_lengths.max(initial=0))
    )


def tolerances(audit: Audit, step: BondedStep, largest_virial: float) -> Tolerances:
    rounding, cap = audit.by_precision(*ROUNDINGS), audit.by_precision(*CAPS)
    lengths, extent = step.constraint_lengths, largest_coordinate(step, audit.copies)
    shortest, speed = lengths.min(initial=np.inf), np.abs(step.v_unconstrained).max(initial=0)
    slack = min(rounding * extent, cap * shortest)
    if slack < rounding * extent:
        audit.notes.append(
            f"the coordinates reach {extent:.3g}, too far for {audit.precision} precision to be sure of "
            f"bonds of {shortest:.3g}, so the tolerances are at their caps"
        )

    # Moving the atoms by a unit of length, each in its own direction, changes the virial by so much.
    leverage = (lengths / (1 / step.masses[step.constraint_pairs]).sum(axis=1)).sum()
    stiffness = leverage / (4 * step.dt**2 * np.sqrt(max(len(lengths), 1)))
    ordinary_slack = rounding * min(extent, ORDINARY_WIDTH * shortest)
    return Tolerances(
        position=slack,
        velocity=slack / step.dt + rounding * speed,
        projected_velocity=speed * (slack / shortest + rounding),
        virial=min(stiffness * slack, max(cap * largest_virial, stiffness * ordinary_slack)),
        bond_error=2 * np.sqrt(3) * slack / shortest,
        measured_bond_error=min(MEASURING_ERROR * extent / shortest, cap),
    )
