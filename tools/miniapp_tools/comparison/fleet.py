"""The nodes of a delivered machine, each against the median of them all."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..model import Floats, InputError
from .agreement import require_agreement
from .report import Kernel, NotVerifiedError, Report, read_report
from .score import require_same_precisions, require_same_problems
from .tables import ABSENT, Table, duration, percent
from .weights import weights

SAMPLE = 7


@dataclass(frozen=True)
class SlowNode:
    host: str
    path: Path
    kind: str  # It is slowest in this kind, and there in this kernel.
    kernel: Kernel
    excess: float  # That kind takes longer than on the median node by this fraction.


def times_by_host(report: Report, kernels: list[Kernel]) -> dict[str, list[float]]:
    """Copies on several hosts each have their own times. Ranks that share a problem wait for one another."""
    hosts = list(dict.fromkeys(report.hosts))
    own = [report.rank_seconds.get((kernel, report.scored(kernel).variant), []) for kernel in kernels]
    if len(hosts) > 1 and report.copies > 1 and all(own):
        slowest = {host: np.zeros(len(kernels)) for host in hosts}
        for host, times in zip(report.hosts, np.transpose(own), strict=True):
            slowest[host] = np.maximum(slowest[host], times)
        return {host: times.tolist() for host, times in slowest.items()}
    return {"+".join(hosts) or report.label: [report.scored(kernel).seconds for kernel in kernels]}


class Fleet:
    """Only the reports' times are kept, so that ten thousand take little memory."""

    def __init__(self, paths: list[Path], allowed: float, only: list[str] | None = None) -> None:
        self.allowed, self.only = allowed, only
        self.failed: list[str] = []
        self.unusable: list[str] = []
        self.flagged: list[str] = []
        self.example = self._typical(paths)
        self.weights = weights(self.example, list(self.example.timings))
        self.kernels = list(self.weights)
        self.kinds = [self.example.problems[kernel.workload].kind for kernel in self.kernels]
        self.nodes: list[tuple[str, Path]] = []
        rows = []
        for report in self._comparable(paths):
            for host, times in times_by_host(report, self.kernels).items():
                self.nodes.append((host, report.path))
                rows.append(times)
                self.flagged += [f"{host}: {flag}" for flag in report.flags]
        self.seconds = np.array(rows)  # [node, kernel]
        self.medians = np.median(self.seconds, axis=0)
        self.slow = sorted(self._slow_nodes(), key=lambda node: -node.excess)

    def _typical(self, paths: list[Path]) -> Report:
        """Of the first few reports, one that most agree with, so that no odd one sets the standard."""
        sample: list[Report] = []
        faults = []
        for path in paths:
            try:
                sample.append(self._read(path))
            except (InputError, OSError) as error:
                faults.append(error)
            if len(sample) == SAMPLE:
                break
        if not sample:
            raise faults[0]
        return max(sample, key=lambda one: sum(not difference(one, other) for other in sample))

    def _read(self, path: Path) -> Report:
        report = read_report(path, path.stem, self.only)
        if report.projection is not None:
            raise InputError(f"{path}: is a projection, and no node's report")
        return report

    def _comparable(self, paths: list[Path]) -> Iterable[Report]:
        for path in paths:
            try:
                report = self._read(path)
            except NotVerifiedError as error:
                self.failed.append(f"{error.host or path.stem}: {error}")
            except InputError as error:
                self.unusable.append(str(error))
            except OSError as error:
                self.unusable.append(f"{path}: {error.strerror}")
            else:
                if fault := difference(self.example, report):
                    self.unusable.append(fault)
                else:
                    yield report

    def by_kind(self) -> dict[str, Floats]:
        """Each node's time over the median's, as the score weighs a kind's kernels."""
        logarithms, shares = np.log(self.seconds / self.medians), np.array(list(self.weights.values()))
        return {
            kind: np.exp(np.average(logarithms, axis=1, weights=shares * np.equal(self.kinds, kind)))
            for kind in dict.fromkeys(self.kinds)
        }

    def _slow_nodes(self) -> Iterable[SlowNode]:
        kinds, ratios = zip(*self.by_kind().items(), strict=True)
        table = np.transpose(ratios)
        for n in np.flatnonzero(table.max(axis=1) > 1 + self.allowed):
            kind = kinds[table[n].argmax()]
            kernel = self.kernels[(self.seconds[n] / self.medians * np.equal(self.kinds, kind)).argmax()]
            yield SlowNode(*self.nodes[n], kind, kernel, table[n].max() - 1)

    def kinds_table(self) -> Table:
        rows = [
            [
                kind,
                *(f"{value:.2f}" for value in np.percentile(ratios, [0, 5, 95, 100])),
                str((ratios > 1 + self.allowed).sum()),
            ]
            for kind, ratios in self.by_kind().items()
        ]
        return Table(
            "Time, over the median node's", ["kind", "fastest", "5%", "95%", "slowest", "slow nodes"], rows
        )

    def kernels_table(self) -> Table:
        spans = np.percentile(self.seconds, [0, 5, 50, 95, 100], axis=0).T
        rows = [[*kernel, *map(duration, span)] for kernel, span in zip(self.kernels, spans, strict=True)]
        return Table(
            "Time per call", ["workload", "kernel", "fastest", "5%", "median", "95%", "slowest"], rows, 2
        )

    def slow_table(self, most: int) -> Table:
        rows = [
            [node.host or ABSENT, node.path.name, node.kind, node.kernel.name, percent(node.excess)]
            for node in self.slow[:most]
        ]
        title = "Slow nodes" + f", the slowest {most} of {len(self.slow)}" * (len(self.slow) > most)
        return Table(title, ["host", "report", "kind", "worst kernel", "longer by"], rows, text_columns=4)

    def verdict(self) -> str:
        faults = [
            (len(self.slow), "slow"),
            (len(self.failed), "not verified"),
            (len(self.unusable), "unusable"),
        ]
        if found := ", ".join(f"{count} {word}" for count, word in faults if count):
            return f"FAIL: {found}"
        return f"PASS: no node takes {percent(self.allowed)} longer than the median in any kind"


def difference(example: Report, report: Report) -> str:
    """Why a report cannot stand beside the example, if it cannot."""
    try:
        require_same_problems(example, report, any_size=False)
        require_same_precisions(example, report)
        require_agreement(example, report)
    except InputError as error:
        return str(error)
    missing = sorted(example.timings.keys() - report.timings.keys())
    return f"{report.path}: lacks the kernel {missing[0].name} in {missing[0].workload}" if missing else ""
