"""The self-consistent workloads of the shipped inputs, and the answers that ABACUS gave for them."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ...model import BOHR_IN_ANGSTROM, Floats, Needs, System
from ...output import replace_file
from ..input_file import Workload
from ..kohn_sham import FEMTOSECOND, dynamics_datasets
from ..systems import make_system
from . import water
from .abacus import Abacus

ANSWERS = Path(__file__).with_name("abacus_answers.json")
NEEDS = Needs.ORBITALS | Needs.PSEUDOPOTENTIAL
DIMER_SIDE, MOLECULE_SIDE = 9.0, 7.0  # The unit is the bohr.

# Each benchmark replicates the liquid so, for its LCAO SCF and for its plane-wave SCF.
BENCHMARKS = {
    "small": ([2, 2, 2], [2, 2, 1]),
    "medium": ([3, 3, 3], [3, 3, 2]),
    "large": ([4, 4, 4], [3, 3, 3]),
}


def attributes(kind: str, cutoff: float, points: int, **more: Any) -> dict[str, Any]:
    return {"kind": kind, "xc": "pbe", "cutoff": cutoff, "grid": [points] * 3, **more}


def problems(positions: Floats) -> dict[str, dict[str, Workload]]:
    """By file, without their answers. `positions` are the liquid's."""
    dimer = make_system(
        DIMER_SIDE * BOHR_IN_ANGSTROM * np.eye(3),
        water.dimer(positions),
        water.ATOMIC_NUMBERS[:6],
        needs=NEEDS,
    )
    liquid = make_system(water.SIDE * np.eye(3), positions, water.ATOMIC_NUMBERS, needs=NEEDS)
    molecule = make_system(
        MOLECULE_SIDE * BOHR_IN_ANGSTROM * np.eye(3),
        water.dimer(positions)[:3],
        water.ATOMIC_NUMBERS[:3],
        needs=NEEDS,
    )
    steps = attributes("md", 30.0, 48, steps=3, dt=FEMTOSECOND / 2)
    one_step = attributes("md", 20.0, 32, steps=1, dt=FEMTOSECOND / 2)
    files = {
        "water": {
            "lcao_scf": Workload(attributes("lcao_scf", 50.0, 60), dimer),
            "pw_scf": Workload(attributes("pw_scf", 30.0, 48), dimer),
            "md": Workload(steps, dimer, datasets=dynamics_datasets(dimer, 300)),
        },
        "self-test": {
            "lcao_scf": Workload(attributes("lcao_scf", 20.0, 32), molecule),
            "pw_scf": Workload(attributes("pw_scf", 20.0, 32), molecule),
            "md": Workload(one_step, molecule, datasets=dynamics_datasets(molecule, 300)),
        },
    }
    for size, (orbitals, waves) in BENCHMARKS.items():
        files[size] = {
            "lcao_scf": Workload(attributes("lcao_scf", 50.0, 80, iterations=16, replicate=orbitals), liquid),
            "pw_scf": Workload(attributes("pw_scf", 30.0, 60, iterations=18, replicate=waves), liquid),
        }
    return files


def with_answers(positions: Floats, file: str) -> dict[str, Workload]:
    """The workloads of "water" or "self-test", or of the "small", "medium" or "large" benchmark."""
    stored = json.loads(ANSWERS.read_text())
    workloads = problems(positions)[file]
    for name, workload in workloads.items():
        answers = stored[f"{file}/{name}"]
        workload.source = answers.pop("source")
        workload.answers = {key: np.array(values) for key, values in answers.items()}
    return workloads


def with_bulk_answers(positions: Floats, replicas: dict[str, list[int]]) -> dict[str, Workload]:
    """The large benchmark's meshes of k-points stand for the endless crystal."""
    workloads = with_answers(positions, "large")
    for name, workload in workloads.items():
        copies, whole = np.prod(workload.attributes["replicate"]), workload.answers
        workload.attributes["replicate"] = replicas[name]
        workload.answers = {
            "bulk_energy": whole["energy"] / copies,
            "bulk_mean_eigenvalue": whole["eigenvalues"].mean(),
            "bulk_forces": whole["forces"][: len(positions)],
            "bulk_stress": whole["stress"],
        }
    return workloads


def recompute_answers(program: Path) -> None:
    """Takes about half an hour on one core."""
    abacus, lines = Abacus(program), []
    for file, workloads in problems(water.liquid_positions()).items():
        for name, workload in workloads.items():
            assert isinstance(workload.problem, System)
            answers = abacus.answers(workload.problem, workload.attributes, workload.datasets)
            entry = {"source": abacus.version, **{key: a.round(12).tolist() for key, a in answers.items()}}
            lines.append(f'"{file}/{name}": {json.dumps(entry, separators=(",", ":"))}')
    replace_file(ANSWERS, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
