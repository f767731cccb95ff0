"""Writes input files."""

import io
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from ase.data import chemical_symbols

from .model import Answers, BondedStep, System
from .reference import lincs

SOURCE = "miniapp_tools.reference (NumPy and SciPy)"


@dataclass
class Workload:
    attributes: dict[str, Any]  # `kind` and the parameters
    problem: System | BondedStep | None = None
    answers: Answers = field(default_factory=dict)


def constraints_workload(step: BondedStep, order: int = 4, iterations: int = 1, **more: Any) -> Workload:
    attributes = {"kind": "constraints", "expansion_order": order, "iterations": iterations, **more}
    return Workload(attributes, step, lincs.answers(step, order, iterations))


def write_system(group: h5py.Group, system: System) -> None:
    group["cell"], group["positions"] = system.cell, system.positions
    group["atomic_numbers"] = system.atomic_numbers
    for z, species in system.species.items():
        one = group.create_group(f"species/{chemical_symbols[z]}")
        one.attrs.update(atomic_number=z, spacing=species.spacing, source=species.source)
        one["angular_momenta"] = species.angular_momenta
        one["orbitals"] = species.orbitals
        one["neutral_atom_potential"] = species.neutral_atom_potential


def write_input(path: Path, workloads: dict[str, Workload]) -> None:
    """The file appears whole or not at all. Workloads on the same problem share its datasets."""
    contents = io.BytesIO()
    with h5py.File(contents, "w") as file:
        file.attrs.update(format="miniapp", format_version=1)
        written: dict[int, dict[str, Any]] = {}
        for name, workload in workloads.items():
            group = file.create_group(f"workloads/{name}")
            group.attrs.update(workload.attributes)
            if id(workload.problem) in written:
                group.update(written[id(workload.problem)])
            elif isinstance(workload.problem, System):
                write_system(group, workload.problem)
            elif workload.problem is not None:
                group.update(asdict(workload.problem))
            written[id(workload.problem)] = dict(group)
            for answer, values in workload.answers.items():
                group.create_dataset(f"expected/{answer}", data=np.asarray(values)).attrs["source"] = SOURCE

    draft = path.with_name(f"{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(contents.getvalue())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
