"""Finds the sweeps among a comparison's reports: those of one device that differ in one respect."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from .report import Kernel, Report
from .score import Comparison


@dataclass(frozen=True)
class Sweep:
    title: str
    axis: str
    device: str
    steps: list[float]
    speed_ups: dict[str, list[float]]  # Each workload's rate is divided by its first step's.
    ideal: list[float]


def size(comparison: Comparison, report: Report) -> float:
    return comparison.mean(lambda kernel: comparison.work(report, kernel)) or 1


def speed_ups(comparison: Comparison, reports: list[Report]) -> dict[str, list[float]]:
    def rate(report: Report, kernels: list[Kernel]) -> float:
        return comparison.mean(lambda kernel: comparison.speed_up(report, kernel), kernels) or 1

    by_workload = defaultdict(list)
    for kernel in comparison.weights:
        by_workload[kernel.workload].append(kernel)
    return {
        workload: [rate(report, kernels) / rate(reports[0], kernels) for report in reports]
        for workload, kernels in by_workload.items()
    }


def sweeps_of_device(comparison: Comparison, reports: list[Report]) -> list[Sweep]:
    base = min(reports, key=lambda report: (report.ranks, report.threads, size(comparison, report)))

    def title(report: Report) -> str:
        same_size = math.isclose(size(comparison, report), size(comparison, base))
        if report.ranks != base.ranks:
            return "Strong scaling" if same_size else "Weak scaling"
        if report.threads != base.threads:
            return "Thread scaling" if same_size else ""
        return "" if same_size else "Problem size"

    axes: dict[str, tuple[str, Callable[[Report], float]]] = {
        "Strong scaling": ("ranks", lambda report: report.ranks),
        "Weak scaling": ("ranks", lambda report: report.ranks),
        "Thread scaling": ("threads", lambda report: report.threads),
        "Problem size": ("work", lambda report: size(comparison, report) / size(comparison, base)),
    }
    found = []
    for name, (axis, step) in axes.items():
        if others := sorted((report for report in reports if title(report) == name), key=step):
            steps = [step(report) for report in (base, *others)]
            ideal = [1.0 if axis == "work" else value / steps[0] for value in steps]
            found.append(Sweep(name, axis, base.device, steps, speed_ups(comparison, [base, *others]), ideal))
    return found


def sweeps(comparison: Comparison) -> list[Sweep]:
    devices = defaultdict(list)
    for report in comparison.reports:
        devices[report.device, report.back_end].append(report)
    return [sweep for reports in devices.values() for sweep in sweeps_of_device(comparison, reports)]
