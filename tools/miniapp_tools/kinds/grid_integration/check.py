"""The check of grid integration. Every copy of the cell has the answers of one."""

import numpy as np

from ...storage.group import Shape
from ...storage.system import load_system
from ..audit import Audit
from ..seeded import PROJECTIONS
from . import reference as grid

TOLERANCES = 1e-11, 1e-4  # These are relative, for double and for single precision.


def check(audit: Audit) -> None:
    group, system = audit.input, load_system(audit.input)
    points, orbitals = group.whole_numbers("grid", 3), system.orbital_count
    given = audit.given(
        {"potential": (*points,), "meta_gga_potential": (*points,), "density_matrix": (orbitals, orbitals)}
    )
    meta_gga = bool(group.whole_number("meta_gga", "meta_gga_potential" in given))

    shapes: dict[str, Shape] = {"electrons": (), "energy": ()}
    for prefix, density in [("", "density"), ("meta_gga_", "kinetic_density")][: 1 + meta_gga]:
        shapes |= {
            f"{density}_projections": (PROJECTIONS,),
            f"{prefix}matrix_projections": (PROJECTIONS,),
            f"{prefix}forces": system.positions.shape,
            f"{prefix}stress": (3, 3),
        }
    audit.result(
        "forces", (audit.copy_count * len(system.positions), 3)
    )  # A false size fails before any work.
    expected, origin = audit.answers(
        shapes, lambda: grid.answers(system, points, group.whole_number("seed", 1), meta_gga, given)
    )
    for name, values in expected.items():
        whole = values
        if name.endswith("forces"):
            whole = np.tile(values, (audit.copy_count, 1))
        elif values.ndim == 0:
            whole = audit.copy_count * values
        audit.compare(name, whole, audit.by_precision(*TOLERANCES), against=origin)
