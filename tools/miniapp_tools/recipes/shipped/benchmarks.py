"""The recipes of the frozen problems, inputs/benchmark-*.h5. Any change to one makes a new version."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...kinds.covariant_derivative import reference as gauge
from ...kinds.local_hamiltonian import reference as plane_waves
from ...model import BondedStep, System
from ..input_file import Workload, constraints_workload, gauge_workload, write_input
from . import scfs as shipped_scfs
from . import water
from .inputs import K_POINT, grid_workload, reduction_workload, water_system

VERSION = 1
CUTOFF, BANDS = 30.0, 32
LINK_PERIOD = 8


@dataclass(frozen=True)
class Size:
    """Copies of the eight molecules, a lattice, and the lengths of the reductions."""

    grid: list[int]
    local: list[int]
    constraints: list[int]
    lattice: list[int]  # The order is x, y, z, t.
    values: int
    rows: int


SIZES = {
    "small": Size([2, 2, 1], [2, 2, 1], [32, 32, 32], [32, 32, 32, 32], values=250_000_000, rows=2**22),
    "medium": Size([4, 4, 4], [3, 3, 2], [64, 64, 64], [48, 48, 48, 96], values=2_000_000_000, rows=2**25),
    "large": Size([7, 7, 7], [4, 3, 3], [100, 100, 100], [80, 80, 80, 96], values=7_500_000_000, rows=2**27),
}
CLUSTER = Size(
    [14, 14, 14], [5, 5, 5], [200, 200, 200], [160, 160, 160, 96], values=60_000_000_000, rows=2**30
)
CLUSTER_SCFS = {"lcao_scf": [5, 5, 5], "pw_scf": [5, 4, 4]}
FILES = [f"benchmark-{name}.h5" for name in (*SIZES, "cluster")]


def lattice_workload(extents: list[int]) -> Workload:
    """The links repeat in space, so a thin cell has the plaquette of the whole. The spinors do not repeat."""
    cell = gauge.Problem([LINK_PERIOD] * 3 + extents[3:], antiperiodic=True)
    workload = gauge_workload(cell, with_answers=False, replicate=[n // LINK_PERIOD for n in extents[:3]])
    workload.answers["plaquette"] = np.array(np.mean([cell.plaquette(*plane) for plane in cell.planes()]))
    return workload


def workloads(size: Size, system: System, step: BondedStep, grid: Workload) -> dict[str, Workload]:
    """The cluster's problem stores only the answers that hold at any replication."""
    exact = size is not CLUSTER

    def reduction(operation: str, length: int) -> Workload:
        attributes = {"kind": "reduction", "operation": operation, "length": length}
        return reduction_workload(operation, length) if exact else Workload(attributes)

    shape = grid.attributes["grid"]
    local = {"grid": shape, "cutoff": CUTOFF, "bands": BANDS, "k_point": K_POINT, "replicate": size.local}
    return {
        "constraints": constraints_workload(step, replicate=size.constraints),
        "covariant_derivative": lattice_workload(size.lattice),
        "grid_integration": replace(grid, attributes={**grid.attributes, "replicate": size.grid}),
        "local_hamiltonian": Workload(
            {"kind": "local_hamiltonian", **local},
            system,
            plane_waves.answers(system, shape, CUTOFF, BANDS, K_POINT, copies=size.local) if exact else {},
        ),
        "reduction_sum": reduction("sum", size.values),
        "reduction_virial": reduction("columns", size.rows),
    }


def write_all(folder: Path, names: tuple[str, ...] = (*SIZES, "cluster")) -> None:
    positions = water.liquid_positions()
    system, step = water_system(positions), water.bonded_step(positions)
    grid = grid_workload(system, CUTOFF, meta_gga=False)  # Its answers hold at any replication.
    for name in names:
        problem = workloads(SIZES.get(name, CLUSTER), system, step, grid) | (
            shipped_scfs.with_answers(positions, name)
            if name in SIZES
            else shipped_scfs.with_bulk_answers(positions, CLUSTER_SCFS)
        )
        for workload in problem.values():
            workload.attributes["description"] = f"benchmark-{name}, version {VERSION}"
        write_input(folder / f"benchmark-{name}.h5", problem)
