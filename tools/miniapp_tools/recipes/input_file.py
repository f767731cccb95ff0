"""Writes input files."""

import io
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..kinds import SOURCE
from ..kinds.constraints import reference as lincs
from ..kinds.covariant_derivative import reference as gauge
from ..model import Answers, BondedStep, System
from ..output import replace_file
from ..storage.system import write_system

LEAST_SHARED = 5000


@dataclass
class Workload:
    attributes: dict[str, Any]  # These are `kind` and the parameters.
    problem: System | BondedStep | None = None
    answers: Answers = field(default_factory=dict)
    datasets: dict[str, Any] = field(default_factory=dict)  # These arrays are not the problem's own.
    source: str = SOURCE  # This code gave the answers.


def constraints_workload(step: BondedStep, order: int = 4, iterations: int = 1, **more: Any) -> Workload:
    attributes = {"kind": "constraints", "expansion_order": order, "iterations": iterations, **more}
    return Workload(attributes, step, lincs.answers(step, order, iterations))


def gauge_workload(problem: gauge.Problem, *, with_answers: bool = True, **more: Any) -> Workload:
    datasets = (
        {}
        if problem.given is None
        else {"links": np.ascontiguousarray(problem.given)[..., None].view(np.float64)}
    )
    return Workload(problem.attributes() | more, None, problem.answers() if with_answers else {}, datasets)


def write_input(path: Path, workloads: dict[str, Workload]) -> None:
    """The same workloads give the same bytes. They share any problem or large array that they both have."""
    contents = io.BytesIO()
    with h5py.File(contents, "w") as file:
        file.attrs.update(format="miniapp", format_version=1)
        written: dict[int, dict[str, Any]] = {}
        large: dict[tuple[str, bytes], h5py.Dataset] = {}
        for name, workload in workloads.items():
            group = file.create_group(f"workloads/{name}")
            group.attrs.update(workload.attributes)
            if id(workload.problem) in written:
                group.update(written[id(workload.problem)])
            elif isinstance(workload.problem, System):
                write_system(group, workload.problem)
            elif workload.problem is not None:
                for key, value in asdict(workload.problem).items():
                    same = key, np.asarray(value).tobytes()
                    group[key] = large.get(same, value)
                    if np.size(value) > LEAST_SHARED:
                        large[same] = group[key]
            written[id(workload.problem)] = dict(group)
            group.update(workload.datasets)
            for answer, values in workload.answers.items():
                stored = group.create_dataset(f"expected/{answer}", data=np.asarray(values))
                stored.attrs["source"] = workload.source
    replace_file(path, contents.getvalue())
