"""A projected bid is a measured report with its times divided by what a vendor promises."""

import copy
from typing import Any

from .fields import Fields
from .report import Report

# These describe only the machine that was measured.
MEASURED_ONLY = ("sustained", "breakdown", "roofline", "rank_seconds", "communication_seconds")


def project(root: Fields, basis: Report, device: str, speed_ups: dict[str, float]) -> dict[str, Any]:
    """A kind with no speed-up keeps its times."""
    mark = {"basis": basis.device, "speed_ups": speed_ups, "flags": basis.flags}
    values: dict[str, Any] = {"projection": mark, **copy.deepcopy(root.values)}
    values["machine"] = {"device": device, "back_end": basis.back_end, "threads": basis.threads}
    values["warnings"] = []
    for workload in values["workloads"]:
        for key in ("figure_of_merit", "figures_of_merit", "joules"):
            workload.pop(key, None)
        for kernel in workload["kernels"]:
            for key in kernel["seconds"].keys() & {"median", "min", "max"}:
                kernel["seconds"][key] /= speed_ups.get(workload["kind"], 1)
            for key in MEASURED_ONLY:
                kernel.pop(key, None)
    return values
