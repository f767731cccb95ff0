"""Speed-ups and scores against the first report."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, pairwise
from statistics import harmonic_mean

from ..model import InputError
from ..released_names import RELEASED_GAIN
from ..text import printable
from .agreement import require_agreement
from .repeats import Scatter, margin
from .report import Kernel, Report, Timing
from .weights import weights

KILOWATT = 1e3
FEW_BIDS = 6


@dataclass(frozen=True)
class Scores:
    """Of one report. A figure is None if the timings that it needs are missing."""

    score: float
    per_node: float
    nodes: int | None  # The buyer states this count.
    system: float | None
    parent: float | None
    tuned: float | None
    tuned_over_parent: float | None
    native_over_portable: float | None
    application_efficiency: float | None
    architectural_efficiency: float | None
    portable: float | None = None
    interval: tuple[float, float] | None = None  # It is that of the score, where repeats were pooled.
    per_price: float | None = None
    per_kilowatt: float | None = None
    joules: float | None = None  # One call of each scored kernel takes this energy.


@dataclass(frozen=True)
class Terms:
    """What the buyer adds to the reports. A list is empty, or has a figure for a node of each."""

    weights: dict[str, float] | None = None
    prices: tuple[float, ...] = ()
    watts: tuple[float, ...] = ()


setattr(Scores, RELEASED_GAIN, property(lambda scores: scores.native_over_portable))


def require_same_problems(reference: Report, report: Report, any_size: bool) -> None:
    def require(condition: bool, fault: str) -> None:
        if not condition:
            raise InputError(
                printable(f"{reference.path} and {report.path} are of different problems: {fault}")
            )

    for name in reference.problems | report.problems:
        both = name in reference.problems and name in report.problems
        require(both, f"only one has the workload {name}; --only chooses workloads")
        a, b = reference.problems[name], report.problems[name]
        require(a.kind == b.kind, f"{name} is of the kinds {a.kind} and {b.kind}")
        require(a.hash == b.hash or "" in (a.hash, b.hash), f"{name} has the hashes {a.hash} and {b.hash}")
        sizes = [(size, a.sizes.get(size), b.sizes.get(size)) for size in a.sizes | b.sizes]
        if None not in (a.replicate, b.replicate):
            sizes.append(("replicate", a.replicate, b.replicate))
        for size, first, second in sizes:
            require(any_size or first == second, f"{name} has {size} {first} and {second}; see --any-size")


def require_same_precisions(reference: Report, report: Report) -> None:
    for kernel, variants in reference.timings.items():
        for choice in ("scored", *variants):
            a, b = reference.timing(kernel, choice), report.timing(kernel, choice)
            if a and b and a.precision != b.precision:
                raise InputError(
                    f"{reference.path} and {report.path} are of different precisions: "
                    f"{kernel.name} in {kernel.workload} is {a.precision} and {b.precision}"
                )


def pennycook(efficiencies: Iterable[float | None]) -> float | None:
    """The harmonic mean over platforms: Pennycook, Sewall and Lee, arXiv:1611.07409."""
    values = list(efficiencies)
    return None if None in values else harmonic_mean(value for value in values if value)


class Comparison:
    def __init__(
        self,
        reports: list[Report],
        any_size: bool = False,
        nodes: list[int] | None = None,
        terms: Terms | None = None,
    ) -> None:
        terms = terms or Terms()
        self.reports, self.reference = reports, reports[0]
        self.notes = [f"{report.label}: {warning}" for report in reports for warning in report.warnings]
        self.flags = [f"{report.label}: {flag}" for report in reports for flag in report.flags]
        for report in reports:
            for run in report.repeats or [report]:
                require_same_problems(self.reference, run, any_size)
                require_same_problems(report, run, any_size=False)
                require_same_precisions(self.reference, run)
                require_agreement(self.reference, run)
        self.kernels = self._comparable_kernels()
        self.weights = weights(self.reference, self.kernels, terms.weights)
        stated: list[int | None] = [*nodes] if nodes else [None] * len(reports)
        self.scores = [self._scores(report, count) for report, count in zip(reports, stated, strict=True)]
        self._add_costs(terms)
        self.statements = self._weigh_scatter() + self._hold_to_projections()
        self.application_portability = pennycook(one.application_efficiency for one in self.scores)
        self.architectural_portability = pennycook(one.architectural_efficiency for one in self.scores)
        for report in reports:
            self._note_limits(report)

    def work(self, report: Report, kernel: Kernel) -> float:
        """As a multiple of the reference's. At the same size, the counts that a report gives play no part."""
        copies = report.copies / self.reference.copies
        if not self._differs_in_size(report, kernel):
            return copies
        a, b = self.reference.scored(kernel), report.scored(kernel)
        return copies * (b.flops / a.flops if a.flops else b.bytes / a.bytes if a.bytes else 0)

    def speed_up(self, report: Report, kernel: Kernel, choice: str = "scored") -> float | None:
        a, b = self.reference.timing(kernel, choice), report.timing(kernel, choice)
        return self.work(report, kernel) * a.seconds / b.seconds if a and b else None

    def mean(
        self, ratio: Callable[[Kernel], float | None], among: Iterable[Kernel] | None = None
    ) -> float | None:
        """The weighted geometric mean over the scored kernels, or None unless each has a ratio."""
        kernels = [kernel for kernel in (self.weights if among is None else among) if kernel in self.weights]
        ratios = {kernel: value for kernel in kernels if (value := ratio(kernel))}
        if not kernels or len(ratios) < len(kernels):
            return None
        logarithms = math.fsum(self.weights[kernel] * math.log(value) for kernel, value in ratios.items())
        return math.exp(logarithms / math.fsum(self.weights[kernel] for kernel in kernels))

    def _differs_in_size(self, report: Report, kernel: Kernel) -> bool:
        return report.problems[kernel.workload].sizes != self.reference.problems[kernel.workload].sizes

    def _comparable_kernels(self) -> list[Kernel]:
        """Leaving a scored kernel out must not be a way to a better score."""
        for kernel in weights(self.reference, list(self.reference.timings)):
            for report in self.reports:
                if kernel not in report.timings:
                    raise InputError(
                        f"{report.path}: lacks the kernel {kernel.name} in {kernel.workload}, "
                        f"which {self.reference.path} has"
                    )
        kernels = []
        for kernel in self.reference.timings:
            if all(kernel in report.timings and self.work(report, kernel) for report in self.reports):
                kernels.append(kernel)
            else:
                self.notes.append(
                    f"{kernel.name} in {kernel.workload} is left out: not all give it and its work"
                )
        if not kernels:
            raise InputError("no kernel has its work counted, so different sizes cannot be compared")
        return kernels

    def _scores(self, report: Report, nodes: int | None) -> Scores:
        def against_reference(choice: str) -> float | None:
            timed = [kernel for kernel in self.kernels if self.reference.timing(kernel, choice)]
            return self.mean(lambda kernel: self.speed_up(report, kernel, choice), timed)

        def mean_gain(new: str, old: str) -> float | None:
            timed = [kernel for kernel in self.kernels if gain(report, kernel, new, old)]
            return self.mean(lambda kernel: gain(report, kernel, new, old), timed)

        score = against_reference("scored")
        assert score
        per_node = score * self.reference.nodes / report.nodes
        return Scores(
            score=score,
            per_node=per_node,
            nodes=nodes,
            system=per_node * nodes if nodes else None,
            portable=self.mean(lambda kernel: self.speed_up(report, kernel, "portable")),
            parent=against_reference("parent"),
            tuned=against_reference("tuned"),
            tuned_over_parent=mean_gain("tuned", "parent"),
            native_over_portable=mean_gain("native", "portable"),
            application_efficiency=self.mean(lambda kernel: application_efficiency(report, kernel)),
            architectural_efficiency=self.mean(
                lambda kernel: min(report.roofline_fraction(report.scored(kernel)) or 0, 1),
                [kernel for kernel in self.kernels if has_work(self.reference.scored(kernel))],
            ),
        )

    def _add_costs(self, terms: Terms) -> None:
        for n, price in enumerate(terms.prices):
            self.scores[n] = replace(self.scores[n], per_price=self.scores[n].per_node / price)
        for n, (report, watts) in enumerate(zip(self.reports, terms.watts, strict=False)):
            seconds = sum(report.scored(kernel).seconds for kernel in self.weights)
            self.scores[n] = replace(
                self.scores[n],
                per_kilowatt=self.scores[n].per_node / (watts / KILOWATT),
                joules=watts * report.nodes * seconds / report.copies,
            )

    def _scatter(self, report: Report) -> Scatter:
        def score(run: Report) -> float:
            return self.mean(lambda kernel: self.speed_up(run, kernel)) or 1

        return (
            Scatter(0, math.inf)
            if report.projection is not None
            else Scatter.of([*map(score, report.repeats)])
        )

    def _weigh_scatter(self) -> list[str]:
        """Gives the pooled bids their intervals, and says which bids are too close to rank."""
        scatters = [*map(self._scatter, self.reports)]
        for n, report in enumerate(self.reports):
            if report.repeats:
                factor = margin(scatters[n], *scatters[:1] * (n > 0 and bool(self.reference.repeats)))
                score = self.scores[n].score
                self.scores[n] = replace(self.scores[n], interval=(score / factor, score * factor))
        bids = [
            bid for bid in zip(self.reports, self.scores, scatters, strict=True) if bid[0].projection is None
        ]
        ranked = sorted(bids, key=lambda bid: -bid[1].per_node)
        # Of many bids, only neighbours are worth a line.
        pairs = combinations(ranked, 2) if len(ranked) <= FEW_BIDS else pairwise(ranked)
        return [
            f"{a.label} and {b.label} cannot be told apart: they differ by {ratio - 1:.1%} per node, "
            + (
                f"and their repeats by {factor - 1:.1%}"
                if a.repeats and b.repeats
                else f"and single runs can by {factor - 1:.0%}; repeat them"
            )
            for (a, of_a, scatter_a), (b, of_b, scatter_b) in pairs
            if (ratio := of_a.per_node / of_b.per_node) <= (factor := margin(scatter_a, scatter_b))
        ]

    def _hold_to_projections(self) -> list[str]:
        lines = [
            f"{report.label} is a projection from {report.projection}, and was not measured"
            for report in self.reports
            if report.projection is not None
        ]
        if self.reference.projection is None:
            return lines
        kinds = {kernel: self.reference.problems[kernel.workload].kind for kernel in self.weights}
        for report, scores in zip(self.reports, self.scores, strict=True):
            if report.projection is not None:
                continue
            shares = {
                kind: (
                    self.mean(partial(self.speed_up, report), [one for one in kinds if kinds[one] == kind])
                    or 0
                )
                * scores.per_node
                / scores.score
                for kind in kinds.values()
            }
            short = ", ".join(
                f"{kind} ({share:.0%})" for kind, share in shares.items() if round(share, 2) < 1
            )
            lines.append(
                f"{report.label} delivers {scores.per_node:.0%} of the projection per node, "
                f"and falls short in {short or 'no kind'}"
            )
        return lines

    def _note_limits(self, report: Report) -> None:
        def note(condition: bool, text: str) -> None:
            if condition:
                self.notes.append(f"{report.label}: {text}")

        unlike = any(
            (report.scored(kernel).variant == "parent") != (self.reference.scored(kernel).variant == "parent")
            for kernel in self.weights
        )
        note(
            unlike,
            "its score sets parent against tuned variants, since one of the runs timed only one of them",
        )
        note(
            report is not self.reference
            and not self.mean(lambda kernel: self.speed_up(report, kernel, "portable")),
            "has no portable score, since it or the reference lacks that variant; use --variant all",
        )
        note(report.commit != self.reference.commit, "built from another commit than the reference")
        note(
            any(self._differs_in_size(report, kernel) for kernel in self.kernels),
            "is of another size, so rates are compared, by the work that it reports",
        )
        note(
            len({bool(one.hash) for r in (report, self.reference) for one in r.problems.values()}) > 1,
            "it or the reference has no problem hash, so only their sizes were compared",
        )
        note(
            report.projection is None and not report.matrix_rate("double"),
            "has no matrix rate, so its roofline is the copy bandwidth alone",
        )


def has_work(timing: Timing) -> bool:
    return timing.flops > 0 or timing.bytes > 0


def gain(report: Report, kernel: Kernel, new: str, old: str) -> float | None:
    """Of one variant over another, on the same machine."""
    a, b = report.timing(kernel, old), report.timing(kernel, new)
    return a.seconds / b.seconds if a and b and a.precision == b.precision else None


def application_efficiency(report: Report, kernel: Kernel) -> float | None:
    """The speed of `portable`, as a fraction of that of the fastest variant."""
    gains = [gain(report, kernel, "portable", variant) for variant in report.timings[kernel]]
    return min((value for value in gains if value), default=None)
