"""The files in inputs/."""

from pathlib import Path

import numpy as np

from . import water
from .input_file import Workload, constraints_workload, write_input
from .model import BondedStep, System
from .reference import grid, plane_waves, seeded
from .structures import fast_grid, make_system

K_POINT = np.array([0.25, 0.25, 0.25])


def electronic_workloads(system: System, cutoff: float, bands: int, every_form: bool) -> dict[str, Workload]:
    shape = fast_grid(system.cell, cutoff)
    local = {"cutoff": cutoff, "bands": bands, "k_point": K_POINT, "forms": "all" if every_form else "basic"}
    return {
        "grid_integration": Workload(
            {"kind": "grid_integration", "grid": shape, "meta_gga": int(every_form)},
            system,
            grid.answers(system, shape, meta_gga=every_form),
        ),
        "local_hamiltonian": Workload(
            {"kind": "local_hamiltonian", "grid": shape, **local},
            system,
            plane_waves.answers(system, shape, cutoff, bands, K_POINT),
        ),
    }


def reduction(operation: str, length: int, **more: str) -> Workload:
    return Workload({"kind": "reduction", "operation": operation, "length": length, **more})


def main_job(system: System, step: BondedStep) -> dict[str, Workload]:
    values, rows = reduction("sum", 2**24), reduction("columns", 2**19)
    values.answers["sum"] = seeded.column_sums(1, 2**24, 1).reshape(())
    rows.answers["column_sum"] = seeded.column_sums(1, 2**19, 8)[:6]
    return {
        **electronic_workloads(system, cutoff=30.0, bands=32, every_form=False),
        "constraints": constraints_workload(step, replicate=[16, 16, 16]),
        "reduction_sum": values,
        "reduction_virial": rows,
    }


def other_forms(system: System, step: BondedStep) -> dict[str, Workload]:
    return {
        **electronic_workloads(system, cutoff=10.0, bands=8, every_form=True),
        "constraints": constraints_workload(step, order=6, iterations=2, replicate=[4, 4, 4]),
        "or": reduction("or", 2**22),
        **{f"sum_{name}": reduction("sum", 2**22, type=name) for name in ("int", "single", "fixed")},
    }


def bandwidth(step: BondedStep) -> dict[str, Workload]:
    return {
        "constraints": constraints_workload(step, replicate=[80, 80, 80], virial=0),
        "constraints_virial": constraints_workload(step, replicate=[80, 80, 80]),
        "sum": reduction("sum", 2**28),
        "virial_long": reduction("columns", 2**25),
        "virial_short": reduction("columns", 2**19),
    }


def write_all(folder: Path) -> None:
    positions = water.liquid_positions()
    system = make_system(water.SIDE * np.eye(3), positions, water.ATOMIC_NUMBERS)
    step = water.bonded_step(positions)
    write_input(folder / "water.h5", main_job(system, step))
    write_input(folder / "forms.h5", other_forms(system, step))
    write_input(folder / "bandwidth.h5", bandwidth(step))
