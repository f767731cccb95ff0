"""What one report says against itself. A contradiction or a broken rule is refused, and the rest flagged."""

import re
from collections import Counter
from collections.abc import Iterator

from .fields import Fields

# These are the flags that the run rules forbid.
FAST_MATH = re.compile(
    r"-(Ofast|ffast-math|ffinite-math-only|fno-honor-\w+|funsafe-math-optimizations|fassociative-math"
    r"|freciprocal-math|fapprox-func|f?fp-model[= ]fast|use[_-]fast[_-]math|prec-(div|sqrt)[= ]false)"
)
ITERATED = "scf_iteration"  # Its calls are counted by the solver.
FEWEST_CALLS, LONG_SECONDS = 3, 0.5  # Left alone, the program makes fewer calls only if they take longer.
LARGEST_CACHE = 2**30  # The unmodified SCF keeps no more than this many bytes of orbitals.
MOST_SAG = 0.1


def refuse_contradictions(workload: Fields) -> None:
    checks = workload.children("checks", [])
    workload.require(checks, "checks", "is empty, so nothing shows that the answers were right")
    checked = {check.values.get("kernel") for check in checks}
    peak = workload.measured("peak_bytes")
    for kernel in workload.children("kernels"):
        name, seconds = kernel.text("name"), kernel.child("seconds")
        kernel.require(checked & {name, None}, "name", f"is {name}, which has no check")
        median = seconds.number("median")
        least, most = seconds.number("min", median), seconds.number("max", median)
        seconds.require(least <= median <= most, "median", f"is {median:g}, not from {least:g} to {most:g}")
        calls = kernel.number("calls", FEWEST_CALLS)
        kernel.require(
            calls > 1 or (calls == 1 and least == most), "calls", f"is {calls:g}, too few for its times"
        )
        cache = kernel.number("cache_bytes", 0)
        kernel.require(not 0 < peak < cache, "cache_bytes", f"is {cache:g}, but the peak was {peak:g}")
        own = kernel.numbers("rank_seconds")
        kernel.require(
            min(own, default=0) <= most, "rank_seconds", "has every rank slower than the slowest call"
        )


def refuse_fast_math(build: Fields) -> None:
    for key in ("flags", "kokkos_configuration"):
        found = FAST_MATH.search(str(build.values.get(key, "")))
        build.require(not found, key, f"has {found and found[0]}, which the run rules forbid")


def sag(kernel: Fields) -> float:
    """The share of the first window's rate that the last has lost, by the windows or as stated."""
    sustained = kernel.child("sustained", {})
    stated = sustained.values.get("sag")
    times = [window.number("seconds") for window in sustained.children("windows", [])]
    return max(
        1 - times[0] / times[-1] if times and times[-1] else 0,
        stated if isinstance(stated, int | float) else 0,
    )


def doubts_about_kernels(workload: Fields) -> Iterator[str]:
    brief, cached, sagging = [], [], []
    for kernel in workload.children("kernels"):
        name, calls = kernel.text("name"), kernel.number("calls", FEWEST_CALLS)
        too_few = (
            calls == 1
            if name == ITERATED
            else calls * kernel.child("seconds").number("median") < LONG_SECONDS
        )
        if calls < FEWEST_CALLS and too_few:
            brief.append(name)
        if (cache := kernel.number("cache_bytes", 0)) > LARGEST_CACHE:
            cached.append(f"{name} ({cache / 1e9:.3g} GB)")
        if (lost := sag(kernel)) > MOST_SAG:
            sagging.append(f"{name} ({lost:.0%})")
    for names, doubt in [
        (brief, "was timed by only one call or two"),
        (cached, "keeps a large cache between calls"),
        (sagging, "sags in a sustained run"),
    ]:
        if names:
            yield f"{workload.text('name')} {doubt}: {', '.join(dict.fromkeys(names))}"


def cpu_count(cpus: str) -> int:
    """Of a list such as 0-3,8."""
    return sum(int(last or first) - int(first) + 1 for first, last in re.findall(r"(\d+)(?:-(\d+))?", cpus))


def doubts_about_ranks(ranks: list[Fields], noun: str) -> Iterator[str]:
    places = Counter(
        (rank.text("host", ""), device, "" if device else rank.text("cpus", ""))
        for rank in ranks
        for device in [rank.text("device_id", "")]
    )
    for (host, device, cpus), count in places.most_common():
        if count > (1 if device else cpu_count(cpus) or count):
            yield f"{count} {noun} share {'one GPU' if device else f'the CPUs {cpus}'} of {host}"
            return
