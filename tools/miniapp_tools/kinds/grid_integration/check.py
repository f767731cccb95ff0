"""The check of grid integration. Every copy of the cell has the answers of one."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...model import Answers
from ...storage.group import Shape
from ...storage.system import load_system
from ..audit import Audit
from ..cancellation import compare_sums
from ..seeded import PROJECTIONS
from . import reference as grid

ROUNDING = 1e-8  # Even the farthest atom is placed to within this many bohr.
CHANCE_MARGIN = 10  # A projection's terms have seeded signs, so some of them may add up to more than all.


def of_all_copies(one: Answers, copies: int) -> Answers:
    totals = {name: np.asarray(copies * values) for name, values in one.items() if values.ndim == 0}
    forces = {name: np.tile(values, (copies, 1)) for name, values in one.items() if name.endswith("forces")}
    return one | totals | forces


def terms_on_cutoffs(solve: Callable[..., Answers]) -> Answers:
    """An orbital's slope jumps at its cutoff, so rounding decides the terms of points that lie just there."""
    within, without = (solve(magnitudes=True, margin=margin) for margin in (ROUNDING, -ROUNDING))
    return {
        name: np.abs(within[name] - without[name]) * (CHANCE_MARGIN if name.endswith("projections") else 1)
        for name in within
    }


def check(audit: Audit) -> None:
    group, system = audit.input, load_system(audit.input)
    points, orbitals = group.whole_numbers("grid", 3), system.orbital_count
    given = audit.given(
        {"potential": (*points,), "meta_gga_potential": (*points,), "lattice_vectors": (None, 3)}
    )
    multi_k = bool(group.whole_number("multi_k", "lattice_vectors" in given))
    blocks = (len(given.get("lattice_vectors", ())),) if multi_k else ()
    given |= audit.given({"density_matrix": (*blocks, orbitals, orbitals)})
    meta_gga = bool(group.whole_number("meta_gga", "meta_gga_potential" in given))

    shapes: dict[str, Shape] = {"electrons": (), "energy": ()}
    for prefix, density in [("", "density"), ("meta_gga_", "kinetic_density")][: 1 + meta_gga]:
        shapes |= {
            f"{density}_projections": (PROJECTIONS,),
            f"{prefix}matrix_projections": (PROJECTIONS,),
            f"{prefix}forces": system.positions.shape,
            f"{prefix}stress": (3, 3),
        }
    # A false size fails before any work.
    audit.result("forces", (audit.copy_count * len(system.positions), 3))
    solve = partial(
        grid.answers, system, points, group.whole_number("seed", 1), meta_gga, given, multi_k=multi_k
    )
    expected, origin = audit.answers(shapes, solve)
    compare_sums(
        audit,
        system,
        of_all_copies(expected, audit.copy_count),
        origin,
        lambda: of_all_copies(solve(magnitudes=True), audit.copy_count),
        lambda: of_all_copies(terms_on_cutoffs(solve), audit.copy_count),
    )
