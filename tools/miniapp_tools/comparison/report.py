"""A report of miniapp, as far as a comparison needs it. Only verified runs are read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..model import InputError
from ..released_names import RELEASED_NATIVE
from .fields import Fields, read_json

NATIVE = ("native", RELEASED_NATIVE)  # Each of these names a back end's own variant.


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


def require_verified(workload: Fields) -> None:
    """Its flags and its checks must agree that it is."""
    name = workload.text("name")
    for check in workload.children("checks", []):
        error, tolerance = check.values.get("error"), check.values.get("tolerance")
        within = isinstance(error, int | float) and isinstance(tolerance, int | float) and error <= tolerance
        if not (within and check.flag("passed", True)):
            raise InputError(f"{workload.path}: is not verified: {name} failed '{check.text('name', '')}'")
    kernels = workload.children("kernels")
    if not (workload.flag("verified") and all(kernel.flag("verified", True) for kernel in kernels)):
        raise InputError(f"{workload.path}: is not verified: {name} failed")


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


def read_report(path: Path, label: str, only: list[str] | None = None) -> Report:
    root = read_json(path)
    root.require(root.number("format_version") == 1, "format_version", "is not 1, the only one known")
    problems: dict[str, Problem] = {}
    timings: dict[Kernel, dict[str, Timing]] = {}
    for workload in root.children("workloads"):
        require_verified(workload)
        name = workload.text("name")
        workload.require(name not in problems, "name", f"'{name}' appears twice")
        if only is None or name in only:
            sizes, replicate = workload.child("problem").values, workload.values.get("replicate")
            problems[name] = Problem(
                workload.text("kind"), workload.text("problem_hash", ""), sizes, replicate
            )
            timings |= read_timings(workload)
    if not root.flag("complete", True):
        raise InputError(f"{path}: is not verified: the run ended early")
    if not root.flag("verified"):
        raise InputError(f"{path}: is not verified")
    for name in only or []:
        root.require(name in problems, "workloads", f"has none named '{name}'")
    root.require(problems, "workloads", "is empty")

    build, machine, ranks = root.child("build", {}), root.child("machine", {}), root.children("ranks", [])
    mode = root.text("mode", "shared")
    root.require(mode in ("shared", "copies"), "mode", "must be 'shared' or 'copies'")
    rates = machine.child("matrix_flops_per_second", {})
    modified = ["built from modified source"] * build.flag("modified", False)
    return Report(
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
        problems=problems,
        timings=timings,
        warnings=modified + root.texts("warnings"),
    )
