"""Repeats of a run are pooled into one bid, and their scatter says how far its score can be trusted."""

import math
from dataclasses import dataclass, replace
from statistics import geometric_mean, variance

from ..model import InputError
from .report import Report

CONFIDENCE = 0.95
USUAL_SCATTER = 0.05  # A single run's score is taken to have this relative standard deviation.


def pool(runs: list[Report]) -> Report:
    """Each time is the geometric mean of the runs'."""
    first, *others = runs
    if not others:
        return first
    for run in runs:
        if run.projection is not None:
            raise InputError(f"{run.path}: is a projection, so it is no repeat of a run")
        for name in ("device", "back_end", "commit", "threads", "ranks", "nodes", "copies"):
            if getattr(run, name) != getattr(first, name):
                raise InputError(f"{first.path} and {run.path} are not repeats: they differ in their {name}")
        if {kernel: set(variants) for kernel, variants in run.timings.items()} != {
            kernel: set(variants) for kernel, variants in first.timings.items()
        }:
            raise InputError(f"{first.path} and {run.path} are not repeats: they time different kernels")
    timings = {
        kernel: {
            name: replace(timing, seconds=geometric_mean(run.timings[kernel][name].seconds for run in runs))
            for name, timing in variants.items()
        }
        for kernel, variants in first.timings.items()
    }
    flags = [f"in {run.path.name}, {flag}" for run in runs for flag in run.flags]
    flags += [
        f"{run.path.name} has the very same times as an earlier repeat"
        for n, run in enumerate(runs)
        if any(run.timings == earlier.timings for earlier in runs[:n])
    ]
    warnings = list(dict.fromkeys(warning for run in runs for warning in run.warnings))
    return replace(first, timings=timings, flags=flags, warnings=warnings, repeats=runs)


@dataclass(frozen=True)
class Scatter:
    """Of the logarithm of a bid's score."""

    variance: float  # This is that of the mean.
    freedom: float

    @classmethod
    def of(cls, scores: list[float]) -> "Scatter":
        if len(scores) < 2:
            return cls(USUAL_SCATTER**2, math.inf)
        return cls(variance(map(math.log, scores)) / len(scores), len(scores) - 1)


def margin(*scatters: Scatter) -> float:
    """The factor within which a ratio of scores is known, by Welch's t-test."""
    from scipy.stats import t  # It is slow to import.

    total = sum(one.variance for one in scatters)
    weight = sum(one.variance**2 / one.freedom for one in scatters)
    freedom = total**2 / weight if weight else math.inf
    return math.exp(t.ppf((1 + CONFIDENCE) / 2, freedom) * math.sqrt(total))
