"""A report of miniapp, as far as a comparison needs it. Only verified runs are read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..model import InputError
from ..released_names import RELEASED_NATIVE
from . import evidence
from .fields import LARGEST, Fields, read_json

NATIVE = ("native", RELEASED_NATIVE)  # Each of these names a back end's own variant.
# A kernel may seem so many times as fast as its roofline, if its data could stay in a GPU's or a CPU's cache.
MOST_OF_ROOFLINE, MOST_IN_GPU_CACHE, MOST_IN_CPU_CACHE = 2.5, 4, 8
GPU_CACHE_BYTES, CPU_CACHE_BYTES = 5e8, 2.5e9


class NotVerifiedError(InputError):
    host = ""


class Kernel(NamedTuple):
    workload: str
    name: str


@dataclass(frozen=True)
class Timing:
    variant: str
    precision: str
    seconds: float
    flops: float
    bytes: float


@dataclass(frozen=True)
class Problem:
    kind: str
    hash: str  # It is empty if the report has none.
    sizes: dict[str, Any]
    replicate: Any  # It is None if the report has none.
    results: dict[str, float] = field(default_factory=dict)
    tolerances: dict[tuple[str, str], float] = field(
        default_factory=dict
    )  # The key is the kernel and the check.


@dataclass(frozen=True)
class Report:
    path: Path
    label: str
    device: str
    back_end: str
    commit: str
    threads: int
    ranks: int
    nodes: int
    copies: int  # So many independent runs of the problem went at once, one on each rank.
    copy_rate: float  # This rate and the next are 0 if unknown.
    matrix_rates: dict[str, float]
    problems: dict[str, Problem]
    timings: dict[Kernel, dict[str, Timing]]  # The inner key is the variant.
    warnings: list[str]
    flags: list[str] = field(default_factory=list)  # Each says what is implausible.
    projection: str | None = None  # A projection names the device that it was made from.
    repeats: list["Report"] = field(default_factory=list)  # These runs were pooled, if there were several.
    hosts: list[str] = field(default_factory=list)  # Each rank has one.
    rank_seconds: dict[tuple[Kernel, str], list[float]] = field(default_factory=dict)
    gpus: int = 0
    dated: bool = False  # The first release gave no date.

    def timing(self, kernel: Kernel, choice: str) -> Timing | None:
        """Of a variant. "tuned" is the fastest but `parent`, and "scored" is that or else `parent`."""
        variants = self.timings.get(kernel, {})
        if choice == "scored":
            return self.timing(kernel, "tuned") or variants.get("parent")
        if choice == "tuned":
            tuned = [timing for timing in variants.values() if timing.variant != "parent"]
            return min(tuned, key=lambda timing: timing.seconds, default=None)
        if choice in NATIVE:
            return next((timing for name, timing in variants.items() if name in NATIVE), None)
        return variants.get(choice)

    def scored(self, kernel: Kernel) -> Timing:
        timing = self.timing(kernel, "scored")
        assert timing
        return timing

    def matrix_rate(self, precision: str) -> float:
        return self.matrix_rates["double" if precision == "double" else "single"]

    def roofline_fraction(self, timing: Timing) -> float | None:
        limits = [(timing.bytes, self.copy_rate), (timing.flops, self.matrix_rate(timing.precision))]
        least_seconds = max((work / rate for work, rate in limits if rate), default=0)
        return self.copies * least_seconds / timing.seconds or None


def doubts_about_rates(report: Report) -> Iterator[str]:
    cache = report.gpus * GPU_CACHE_BYTES or report.nodes * CPU_CACHE_BYTES
    for kernel in report.timings:
        timing = report.scored(kernel)
        in_cache = MOST_IN_GPU_CACHE if report.gpus else MOST_IN_CPU_CACHE
        limit = in_cache if report.copies * timing.bytes < cache else MOST_OF_ROOFLINE
        if (fraction := report.roofline_fraction(timing) or 0) > limit:
            yield f"{kernel.name} in {kernel.workload} runs at {fraction:.0%} of the roofline"


def require_verified(workload: Fields) -> None:
    """Its flags and its checks must agree that it is."""
    name = workload.text("name")
    for check in workload.children("checks", []):
        error, tolerance = check.values.get("error"), check.values.get("tolerance")
        within = isinstance(error, int | float) and isinstance(tolerance, int | float) and error <= tolerance
        if not (within and check.flag("passed", True)):
            raise NotVerifiedError(
                f"{workload.path}: is not verified: {name} failed '{check.text('name', '')}'"
            )
    kernels = workload.children("kernels")
    if not (workload.flag("verified") and all(kernel.flag("verified", True) for kernel in kernels)):
        raise NotVerifiedError(f"{workload.path}: is not verified: {name} failed")


def read_timings(workload: Fields) -> dict[Kernel, dict[str, Timing]]:
    timings: dict[Kernel, dict[str, Timing]] = {}
    for entry in workload.children("kernels"):
        seconds = entry.child("seconds").number("median")
        entry.require(seconds > 0, "seconds.median", "must be positive")
        variant, precision = entry.text("variant").lower(), entry.text("precision").lower()
        timing = Timing(variant, precision, seconds, entry.number("flops", 0), entry.number("bytes", 0))
        # A kernel that lacks a variant runs its nearest again. The first timing stands.
        variants = timings.setdefault(Kernel(workload.text("name"), entry.text("name")), {})
        same = [name for name in variants if {name, variant} <= {*NATIVE}]
        first = variants.setdefault(same[0] if same else variant, timing)
        entry.require(
            first.precision == precision, "precision", "differs from that of the same kernel before"
        )
    workload.require(timings, "kernels", "is empty")
    return timings


def read_problem(workload: Fields) -> Problem:
    results = workload.child("results", {}).values
    tolerances: dict[tuple[str, str], float] = {}
    for check in workload.children("checks"):
        key = str(check.values.get("kernel")), str(check.values.get("name"))
        tolerances[key] = max(check.values["tolerance"], tolerances.get(key, 0))
    return Problem(
        workload.text("kind"),
        workload.text("problem_hash", ""),
        workload.child("problem").values,
        workload.values.get("replicate"),
        {
            name: value
            for name, value in results.items()
            if isinstance(value, int | float) and abs(value) < LARGEST
        },
        tolerances,
    )


def read_rank_seconds(workload: Fields, ranks: int) -> Iterator[tuple[tuple[Kernel, str], list[float]]]:
    for entry in workload.children("kernels"):
        times = entry.numbers("rank_seconds")
        entry.require(
            len(times) in (0, ranks), "rank_seconds", f"has the times of {len(times)} ranks, not {ranks}"
        )
        yield (Kernel(workload.text("name"), entry.text("name")), entry.text("variant").lower()), times


def verified_workloads(root: Fields, only: list[str] | None) -> dict[str, Fields]:
    workloads: dict[str, Fields] = {}
    try:
        for workload in root.children("workloads"):
            require_verified(workload)
            name = workload.text("name")
            workload.require(name not in workloads, "name", f"'{name}' appears twice")
            workloads[name] = workload
        if not root.flag("complete", True):
            raise NotVerifiedError(f"{root.path}: is not verified: the run ended early")
        if not root.flag("verified"):
            raise NotVerifiedError(f"{root.path}: is not verified")
    except NotVerifiedError as error:
        error.host = root.child("machine", {}).text("host", "")
        raise
    for name in only or []:
        root.require(name in workloads, "workloads", f"has none named '{name}'")
    root.require(workloads, "workloads", "is empty")
    return {name: workload for name, workload in workloads.items() if only is None or name in only}


def read_report(path: Path, label: str, only: list[str] | None = None) -> Report:
    root = read_json(path)
    root.require(root.number("format_version") == 1, "format_version", "is not 1, the only one known")
    workloads = verified_workloads(root, only)
    timings: dict[Kernel, dict[str, Timing]] = {}
    for workload in workloads.values():
        timings |= read_timings(workload)
        evidence.refuse_contradictions(workload)

    build, machine, ranks = root.child("build", {}), root.child("machine", {}), root.children("ranks", [])
    mode = root.text("mode", "shared")
    root.require(mode in ("shared", "copies"), "mode", "must be 'shared' or 'copies'")
    rates = machine.child("matrix_flops_per_second", {})
    modified = ["built from modified source"] * build.flag("modified", False)
    evidence.refuse_fast_math(build)
    projection = root.child("projection") if "projection" in root.values else None
    devices = {(rank.text("host", ""), rank.text("device_id", "")) for rank in ranks}
    report = Report(
        path=path,
        label=label,
        device=machine.text("device", ""),
        back_end=machine.text("back_end", ""),
        commit=build.text("commit", ""),
        threads=int(machine.measured("threads")) or 1,
        ranks=len(ranks) or 1,
        nodes=len({rank.text("host", "") for rank in ranks}) or 1,
        copies=(len(ranks) or 1) if mode == "copies" else 1,
        copy_rate=machine.measured("copy_bytes_per_second"),
        matrix_rates={name: rates.measured(name) for name in ("double", "single")},
        problems={name: read_problem(workload) for name, workload in workloads.items()},
        timings=timings,
        warnings=modified + root.texts("warnings"),
        projection=projection.text("basis", "") if projection else None,
        hosts=[rank.text("host", "") for rank in ranks] or [machine.text("host", "")],
        rank_seconds={
            key: times for one in workloads.values() for key, times in read_rank_seconds(one, len(ranks) or 1)
        },
        gpus=sum(bool(device) for _, device in devices),
        dated="date" in root.values,
    )
    if projection:
        report.flags.extend(projection.texts("flags"))
        return report
    report.flags.extend(
        doubt for workload in workloads.values() for doubt in evidence.doubts_about_kernels(workload)
    )
    report.flags.extend(doubts_about_rates(report))
    report.flags.extend(evidence.doubts_about_ranks(ranks, "copies" if mode == "copies" else "ranks"))
    return report
