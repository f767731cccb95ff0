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
MOST_UNDECIDED = 1e-4  # This fraction of the terms caps what rounding may be held to decide.
STEEPEST = 10  # A term changes by so many times its size per bohr, as a plane wave of 100 Ry does.
FARTHEST_ATOM = 1e7  # The unit is the bohr. This holds the error of placing an atom below 1e-7.


def placing_error(system: System, copies: list[int]) -> float:
    farthest = np.abs(system.positions).max(initial=0)
    if farthest > FARTHEST_ATOM:
        raise CannotCheckError(f"an atom lies {farthest:.3g} bohr away, and the limit is {FARTHEST_ATOM:g}")
    last_copy = (np.subtract(copies, 1) @ np.abs(system.cell)).max()
    return float(STEEPEST * POSITION_ROUNDING * min(farthest + last_copy, FARTHEST_ATOM))


def compare_sums(
    audit: Audit,
    system: System,
    expected: Answers,
    origin: str,
    term_sizes: Callable[[], Answers],
    undecided: Callable[[], Answers] = dict,
) -> None:
    """Sizing the terms is as slow as computing the answers, so it waits until a verdict depends on it.

    So does sizing the `undecided` terms, which a right answer may count or leave out.
    """
    tolerance, term_sizes, undecided = audit.by_precision(*TOLERANCES), cache(term_sizes), cache(undecided)
    of_terms = audit.by_precision(*TERM_TOLERANCES) + placing_error(system, audit.copies)
    for name, values in expected.items():
        error = np.abs(audit.result(name, values.shape) - values).max(initial=0)
        largest = np.abs(values).max(initial=0)
        if error > tolerance * largest:
            size = np.abs(term_sizes()[name]).max()
            allowed = of_terms * size
            if error > allowed:
                allowed += min(np.max(undecided().get(name, 0)), MOST_UNDECIDED * size)
            if allowed > tolerance * largest:
                audit.record(name, f"{origin}, by the size of its terms", error / size, allowed / size)
                continue
        audit.compare(name, values, tolerance, against=origin)
