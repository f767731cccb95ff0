"""The results hold sums over each plane of constant z and t. Every plane is computed again, or else a few
are, and all are compared with the buyer's own run."""

import math

import numpy as np

from ...model import Floats
from ...su3 import unitarity_defect
from ..audit import REFERENCE, Audit, CannotCheckError
from .reference import KERNELS, Problem

SITES_RECOMPUTED = 2**18
MOST_SITES_PROJECTED = 2**27  # The source alone is far quicker to compute.
FEWEST_PLANES = 8
TOLERANCES = 1e-11, 1e-4, 1e-3  # These are for double, single and half precision.
STORED_TOLERANCE = 1e-9
# A link that is rebuilt from fewer reals magnifies its lack of unitarity by so much.
DEFECT_GAINS = {12: 10, 8: 100}
LARGEST_DEFECT = 1e-5
HOPELESS_DEFECT = 0.5  # The tolerances are absolute, so they mean nothing for links of another size.


def read_problem(audit: Audit) -> Problem:
    group = audit.input
    cell = group.whole_numbers("extents", 4)
    given = None
    if "links" in group.members():
        given = group.array("links", (*cell[::-1], 4, 3, 3, 2)).view(np.complex128)[..., 0]
    return Problem(
        cell,
        given,
        spins=group.whole_number("spins", 4),
        antiperiodic=group.text("time_boundary", "periodic") == "antiperiodic",
        seed=group.whole_number("seed", 1),
        copies=audit.copies,
        sides=group.whole_number("right_hand_sides", 1),
    )


def choose_planes(problem: Problem, sites: int) -> list[tuple[int, int]]:
    """About that many sites' worth, evenly spaced, and with the two planes at which z and t wrap round."""
    planes = problem.planes()
    count = max(FEWEST_PLANES, sites // (problem.extents[0] * problem.extents[1] * problem.sides))
    return [planes[n] for n in np.unique(np.linspace(0, len(planes) - 1, count + 2).round().astype(int))]


def largest(differences: list[Floats], whole: Floats) -> float:
    return float(np.abs(differences).max()) if np.isfinite(whole).all() else math.nan


def check(audit: Audit) -> None:
    problem = read_problem(audit)
    plaquettes = audit.result("plane_plaquettes", (problem.extents[3], problem.extents[2]))
    projections = audit.result("plane_projections", (len(KERNELS), *plaquettes.shape))
    rounding = audit.by_precision(*TOLERANCES)
    defect = 0 if problem.given is None else unitarity_defect(problem.given)
    if not defect < HOPELESS_DEFECT:
        raise CannotCheckError(f"the links are far from unitary: U U^H - 1 has an element of {defect:.2g}")
    gain = DEFECT_GAINS.get(audit.input.whole_number("link_reals", 18), 0)
    tolerance = rounding + gain * min(defect, LARGEST_DEFECT)
    scale = np.array([1] * 8 + [8])  # The Laplacian is that much larger than a shift.

    sampled = audit.reference is not None and not audit.recompute
    planes = choose_planes(problem, SITES_RECOMPUTED) if sampled else problem.planes()
    if sampled:
        audit.compare_with_reference("plane_plaquettes", plaquettes.shape, 2 * rounding)
        assert audit.reference
        error = np.abs(
            (projections - audit.reference.array("plane_projections", projections.shape)).T / scale
        ).max()
        audit.record("plane_projections", REFERENCE, error, 2 * tolerance)
    against = (
        "NumPy" if len(planes) == plaquettes.size else f"NumPy, on {len(planes)} of {plaquettes.size} planes"
    )
    wrong_plaquettes, wrong_projections = [], []
    for z, t in planes:
        wrong_plaquettes.append(plaquettes[t, z] - problem.plaquette(z, t))
        wrong_projections.append((projections[:, t, z] - problem.projections(z, t)) / scale)
    audit.record("plane_plaquettes", against, largest(wrong_plaquettes, plaquettes), rounding)
    audit.record("plane_projections", against, largest(wrong_projections, projections), tolerance)

    audit.compare("plaquette", plaquettes.mean(), rounding, relative=False, against="the mean of its planes")
    sources = (projections[:8].sum(axis=0) - projections[8]) / 8
    wrong_sources = [
        sources[t, z] - problem.source_projection(z, t)
        for z, t in choose_planes(problem, MOST_SITES_PROJECTED)
    ]
    audit.record(
        "plane_projections", "the Laplacian's definition", largest(wrong_sources, sources), tolerance
    )
    if (stored := audit.stored("plaquette", ())) is not None:
        audit.compare(
            "plaquette", stored, max(rounding, STORED_TOLERANCE), relative=False, against="the stored answer"
        )
