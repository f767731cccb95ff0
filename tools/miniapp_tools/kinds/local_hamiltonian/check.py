"""The check of the local Hamiltonian."""

import numpy as np

from ...storage.group import Shape
from ...storage.system import load_system
from ..audit import Audit, WrongResultsError
from ..cancellation import compare_sums
from ..seeded import PROJECTIONS
from . import reference as plane_waves

MOST_BANDS_COMPUTED = 256  # More take NumPy minutes or hours.


def check(audit: Audit) -> None:
    group, system = audit.input, load_system(audit.input)
    points, bands = group.whole_numbers("grid", 3), group.whole_number("bands")
    cutoff, k = group.number("cutoff"), group.numbers("k_point", 3, np.zeros(3))
    group.require(cutoff > 0 and bands > 0, "", "needs a positive cutoff and number of bands")
    given = audit.given(
        {
            "potential": (*points,),
            "complex_bands": (bands, len(plane_waves.sphere(system.cell, cutoff, k)[0]), 2),
            "gamma_bands": (bands, len(plane_waves.sphere(system.cell, cutoff, 0 * k)[0]) // 2 + 1, 2),
        }
    )
    if audit.copy_count > 1 and given.keys() - {"potential"}:
        raise WrongResultsError("the input's own bands cannot be replicated")

    shapes: dict[str, Shape] = {}
    for name in ("complex", "gamma"):
        shapes |= {f"{name}_energies": (bands * audit.copy_count,), f"{name}_projections": (PROJECTIONS,)}
    if audit.expects("subspace_projections", "subspace_matrix"):
        shapes["subspace_projections"] = (PROJECTIONS,)
    audit.result("complex_energies", shapes["complex_energies"])  # A false size fails before any work.
    seed = group.whole_number("seed", 1)
    expected, origin = audit.answers(
        shapes,
        lambda: plane_waves.answers(system, points, cutoff, bands, k, seed, audit.copies, given),
        audit.as_in_file,
        slow=bands * audit.copy_count > MOST_BANDS_COMPUTED,
    )
    compare_sums(
        audit,
        system,
        {name: expected[name] for name in shapes},
        origin,
        lambda: plane_waves.term_sizes(system, points, cutoff, bands, k, audit.copies, given),
    )
    if group.text("forms", "basic") == "all":
        audit.notes.append("the spin, LAPW and density forms leave no results, so they are not checked")
