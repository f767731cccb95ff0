"""The files in inputs/."""

from pathlib import Path

import numpy as np

from ...kinds.covariant_derivative import reference as gauge
from ...kinds.grid_integration import reference as grid
from ...kinds.local_hamiltonian import reference as plane_waves
from ...kinds.reduction import reference as reduction
from ...model import BondedStep, Floats, System
from ..free_flight import take_step
from ..input_file import Workload, constraints_workload, gauge_workload, write_input
from ..systems import fast_grid, make_system
from . import protein, water
from . import scfs as shipped_scfs

FILES = ["water.h5", "forms.h5", "bandwidth.h5", "lattice.h5", "self-test.h5", "protein.h5"]
K_POINT = np.array([0.25, 0.25, 0.25])


def water_system(positions: Floats) -> System:
    return make_system(water.SIDE * np.eye(3), positions, water.ATOMIC_NUMBERS)


def grid_workload(system: System, cutoff: float, meta_gga: bool) -> Workload:
    shape = fast_grid(system.cell, cutoff)
    attributes = {"kind": "grid_integration", "grid": shape, "meta_gga": int(meta_gga)}
    return Workload(attributes, system, grid.answers(system, shape, meta_gga=meta_gga))


def multi_k_workload() -> Workload:
    """Ice X has the cuprite structure, in a cube so small that an orbital reaches several cells."""
    side = 2.78  # Angstrom
    fractions = np.array([[0, 0, 0], [2, 2, 2], [1, 1, 1], [1, 3, 3], [3, 1, 3], [3, 3, 1]]) / 4
    # At rest the forces would be zero by symmetry.
    positions = side * fractions + 0.04 * np.sin(np.arange(fractions.size)).reshape(-1, 3)
    ice = make_system(side * np.eye(3), positions, np.array([8, 8, 1, 1, 1, 1]))
    shape = fast_grid(ice.cell, 10.0)
    attributes = {"kind": "grid_integration", "grid": shape, "meta_gga": 1, "multi_k": 1}
    return Workload(attributes, ice, grid.answers(ice, shape, meta_gga=True, multi_k=True))


def electronic_workloads(system: System, cutoff: float, bands: int, every_form: bool) -> dict[str, Workload]:
    shape = fast_grid(system.cell, cutoff)
    local = {"cutoff": cutoff, "bands": bands, "k_point": K_POINT, "forms": "all" if every_form else "basic"}
    return {
        "grid_integration": grid_workload(system, cutoff, every_form),
        "local_hamiltonian": Workload(
            {"kind": "local_hamiltonian", "grid": shape, **local},
            system,
            plane_waves.answers(system, shape, cutoff, bands, K_POINT),
        ),
    }


def reduction_workload(operation: str, length: int, **more: str) -> Workload:
    attributes = {"kind": "reduction", "operation": operation, "length": length, **more}
    answers = reduction.answers(operation, length, more.get("type", "double"))
    return Workload(attributes, answers=answers)


def main_job(system: System, step: BondedStep) -> dict[str, Workload]:
    return {
        **electronic_workloads(system, cutoff=30.0, bands=32, every_form=False),
        "constraints": constraints_workload(step, replicate=[16, 16, 16]),
        "covariant_derivative": gauge_workload(gauge.Problem([16] * 4, antiperiodic=True)),
        "reduction_sum": reduction_workload("sum", 2**24),
        "reduction_virial": reduction_workload("columns", 2**19),
    }


def other_forms(system: System, step: BondedStep) -> dict[str, Workload]:
    return {
        **electronic_workloads(system, cutoff=10.0, bands=8, every_form=True),
        "multi_k": multi_k_workload(),
        "constraints": constraints_workload(step, order=6, iterations=2, replicate=[4, 4, 4]),
        "or": reduction_workload("or", 2**22),
        **{f"sum_{name}": reduction_workload("sum", 2**22, type=name) for name in ("int", "single", "fixed")},
    }


def bandwidth(step: BondedStep) -> dict[str, Workload]:
    return {
        "constraints": constraints_workload(step, replicate=[80, 80, 80], virial=0),
        "constraints_virial": constraints_workload(step, replicate=[80, 80, 80]),
        "sum": reduction_workload("sum", 2**28),
        "virial_long": reduction_workload("columns", 2**25),
        "virial_short": reduction_workload("columns", 2**19),
    }


def lattices() -> dict[str, Workload]:
    uneven = gauge.Problem([6, 4, 2, 10], spins=1, antiperiodic=True)
    return {
        "halo": gauge_workload(uneven, link_reals=8, self_exchange=1),
        "l32_12_sides": gauge_workload(gauge.Problem([32] * 4, sides=12), with_answers=False),
    } | {
        f"l{side}_{reals}": gauge_workload(gauge.Problem([side] * 4), with_answers=False, link_reals=reals)
        for side in (24, 48)
        for reals in (18, 12, 8)
    }


def proteins(positions: Floats) -> dict[str, Workload]:
    steps = protein.bonded_steps(positions)
    return {name: constraints_workload(step, replicate=[4, 4, 4]) for name, step in steps.items()}


def coupled_step() -> BondedStep:
    """A chain with two triangles is one coupled group, and a pair and a lone triangle lie beside it."""
    atoms = np.arange(25)
    x = np.stack([0.09 * atoms, 0.11 * (atoms % 2), 0.03 * np.sin(atoms)], axis=1)
    chain = [[atom, atom + 1] for atom in range(19)]
    pairs = np.array([*chain, [0, 2], [6, 8], [20, 21], [22, 23], [23, 24], [22, 24]])
    lengths = np.linalg.norm(x[pairs[:, 0]] - x[pairs[:, 1]], axis=1)
    masses = np.resize([12.0, 13.0, 14.0], len(atoms))
    return take_step(x, None, masses, pairs, lengths, 3 * np.eye(3))


def self_test(positions: Floats, step: BondedStep) -> dict[str, Workload]:
    """Every kernel, on the least that reaches its several paths."""
    cell = np.array([[4.2, 0.3, 0], [-0.2, 4.0, 0.4], [0.5, 0, 4.4]])
    molecule = make_system(cell, water.dimer(positions)[:3], water.ATOMIC_NUMBERS[:3])
    electronic = electronic_workloads(molecule, cutoff=8.0, bands=6, every_form=True)
    unfused = [22, 26, 22]  # Only the back end's library transforms these lengths.
    small_lattices = {
        f"covariant_derivative_{reals}": gauge_workload(
            gauge.Problem([6, 4, 2, 4], spins=spins, antiperiodic=True, sides=sides),
            link_reals=reals,
            self_exchange=halo,
        )
        for reals, spins, halo, sides in ((18, 4, 0, 1), (12, 4, 1, 1), (8, 1, 1, 3))
    }
    length = 100_003
    return {
        **electronic,
        "local_hamiltonian_unfused": Workload(
            electronic["local_hamiltonian"].attributes | {"grid": unfused, "forms": "basic"},
            molecule,
            plane_waves.answers(molecule, unfused, 8.0, 6, K_POINT),
        ),
        "constraints_water": constraints_workload(step, replicate=[3, 3, 3]),
        "constraints_coupled": constraints_workload(coupled_step(), order=8, iterations=2),
        **small_lattices,
        **{f"reduction_{name}": reduction_workload(name, length) for name in ("sum", "columns", "or")},
        **{f"reduction_{name}": reduction_workload("sum", length, type=name) for name in ("int", "fixed")},
        **shipped_scfs.with_answers(positions, "self-test"),
    }


def write_all(folder: Path) -> None:
    positions = water.liquid_positions()
    system = water_system(positions)
    step = water.bonded_step(positions)
    job = main_job(system, step) | shipped_scfs.with_answers(positions, "water")
    contents = [
        job,
        other_forms(system, step),
        bandwidth(step),
        lattices(),
        self_test(positions, step),
        proteins(positions),
    ]
    for name, workloads in zip(FILES, contents, strict=True):
        write_input(folder / name, workloads)
