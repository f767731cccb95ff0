"""Compares sums over atoms, whose terms may cancel, as the forces on a symmetric structure do."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..model import Answers, System
from .audit import Audit, CannotCheckError

# A sum may miss by these fractions of its largest value, in double and in single precision.
TOLERANCES = 1e-11, 1e-4
# However far its terms cancel, a sum may also miss by these fractions of their size.
TERM_TOLERANCES = 1e-13, 1e-6
POSITION_ROUNDING = 4 * 2.0**-52  # Bringing an atom into the cell moves it by this fraction of its distance.
STEEPEST = 10  # A term changes by so many times its size per bohr, as a plane wave of 100 Ry does.
FARTHEST_ATOM = 1e7  # The unit is the bohr. This holds the error of placing an atom below 1e-7.


def placing_error(system: System) -> float:
    farthest = np.abs(system.positions).max(initial=0)
    if farthest > FARTHEST_ATOM:
        raise CannotCheckError(f"an atom lies {farthest:.3g} bohr away, and the limit is {FARTHEST_ATOM:g}")
    return float(STEEPEST * POSITION_ROUNDING * farthest)


def compare_sums(
    audit: Audit, system: System, expected: Answers, origin: str, term_sizes: Callable[[], Answers]
) -> None:
    """Sizing the terms is as slow as computing the answers, so it waits until a verdict depends on it."""
    tolerance, term_sizes = audit.by_precision(*TOLERANCES), cache(term_sizes)
    of_terms = audit.by_precision(*TERM_TOLERANCES) + placing_error(system)
    for name, values in expected.items():
        error = np.abs(audit.result(name, values.shape) - values).max(initial=0)
        largest = np.abs(values).max(initial=0)
        if error > tolerance * largest:
            size = np.abs(term_sizes()[name]).max()
            if of_terms * size > tolerance * largest:
                audit.record(name, f"{origin}, by the size of its terms", error / size, of_terms)
                continue
        audit.compare(name, values, tolerance, against=origin)
