"""A comparison as tables, for the terminal and for the page."""

from dataclasses import dataclass

from .report import Kernel, Report
from .scaling import Sweep, sweeps
from .score import Comparison, gain

ABSENT = "-"


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # The other columns hold figures.

    def without_empty_columns(self) -> "Table":
        kept = [n for n in range(len(self.header)) if n < self.text_columns or self._has_figures(n)]
        header, *rows = ([row[n] for n in kept] for row in (self.header, *self.rows))
        return Table(self.title, header, rows, self.text_columns)

    def as_text(self) -> str:
        widths = [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        lines = [
            "  ".join(
                cell.ljust(width) if n < self.text_columns else cell.rjust(width)
                for n, (cell, width) in enumerate(zip(row, widths, strict=True))
            )
            for row in (self.header, *self.rows)
        ]
        return "\n  ".join([self.title, *map(str.rstrip, lines)])

    def _has_figures(self, column: int) -> bool:
        return any(row[column] != ABSENT for row in self.rows)


def figure(value: float | None) -> str:
    """Three digits or more."""
    if not value:
        return ABSENT
    return f"{value:.0f}" if 99.95 <= value < 1e9 else f"{value:#.3g}"


def percent(value: float | None) -> str:
    return ABSENT if not value else f"{value:.0%}" if value >= 0.0995 else f"{value:.1%}"


def duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("us", 1e6)
    return f"{figure(seconds * scale)} {unit}"


def marked(report: Report) -> str:
    """A report's label, with whatever a reader of its score must know."""
    marks = ["projected"] * (report.projection is not None) + ["flagged"] * bool(report.flags)
    marks += [f"{len(report.repeats)} runs"] * bool(report.repeats)
    return report.label + f" ({', '.join(marks)})" * bool(marks)


def machines(comparison: Comparison) -> Table:
    header = [
        "report",
        "device",
        "back end",
        "commit",
        "nodes",
        "ranks",
        "threads",
        "copy GB/s",
        "FP64 GFLOP/s",
    ]
    rows = [
        [
            *(text or ABSENT for text in (report.label, report.device, report.back_end, report.commit[:10])),
            *map(str, (report.nodes, report.ranks, report.threads)),
            *(figure(rate / 1e9) for rate in (report.copy_rate, report.matrix_rate("double"))),
        ]
        for report in comparison.reports
    ]
    return Table("Reports", header, rows, text_columns=4)


def speed_ups(comparison: Comparison) -> Table:
    reference, *others = comparison.reports
    header = ["workload", "kernel", "weight", reference.label]
    header += [title for report in others for title in (report.label, "speed-up")]

    def row(kernel: Kernel) -> list[str]:
        cells = [*kernel, percent(comparison.weights.get(kernel)), duration(reference.scored(kernel).seconds)]
        for report in others:
            cells += [duration(report.scored(kernel).seconds), figure(comparison.speed_up(report, kernel))]
        return cells

    return Table("Time per call, and speed-up", header, [*map(row, comparison.kernels)], text_columns=2)


def variants(comparison: Comparison, report: Report) -> Table:
    names = ["parent", "portable", "native"]
    header = [
        "workload",
        "kernel",
        *names,
        "tuned/parent",
        "native/portable",
        "parent's speed-up",
        "of roofline",
    ]
    rows = [
        [
            *kernel,
            *(duration(one.seconds) if (one := report.timing(kernel, name)) else ABSENT for name in names),
            figure(gain(report, kernel, "tuned", "parent")),
            figure(gain(report, kernel, "native", "portable")),
            figure(None if report is comparison.reference else comparison.speed_up(report, kernel, "parent")),
            percent(report.roofline_fraction(report.scored(kernel))),
        ]
        for kernel in comparison.kernels
    ]
    return Table(f"Variants in {report.label}", header, rows, text_columns=2).without_empty_columns()


def all_variants(comparison: Comparison) -> list[Table]:
    """For the reports that timed several."""
    several = (
        report for report in comparison.reports if any(len(one) > 1 for one in report.timings.values())
    )
    return [variants(comparison, report) for report in several]


def scaling(sweep: Sweep) -> Table:
    def cell(value: float, ideal: float) -> str:
        return figure(value) if sweep.axis == "work" else f"{figure(value)} ({percent(value / ideal)})"

    header = [sweep.axis, *(f"{step:.4g}" for step in sweep.steps)]
    rows = [[name, *map(cell, values, sweep.ideal)] for name, values in sweep.speed_ups.items()]
    what = "rate against the first" + " (efficiency)" * (sweep.axis != "work")
    return Table(f"{sweep.title} on {sweep.device}: {what}", header, rows)


def portability(comparison: Comparison) -> Table:
    rows = [
        [report.label, percent(one.application_efficiency), percent(one.architectural_efficiency)]
        for report, one in zip(comparison.reports, comparison.scores, strict=True)
    ]
    overall = (comparison.application_portability, comparison.architectural_portability)
    rows.append(["Pennycook's metric", *map(percent, overall)])
    return Table("Performance portability", ["report", "portable/fastest", "of roofline"], rows)


def scores(comparison: Comparison) -> Table:
    header = [
        "report",
        "score",
        "95% interval",
        "portable",
        "per node",
        "stated nodes",
        "system",
        "parent",
        "tuned",
    ]
    rows = [
        [
            marked(report),
            figure(one.score),
            " to ".join(map(figure, one.interval)) if one.interval else ABSENT,
            *map(figure, (one.portable, one.per_node)),
            str(one.nodes or ABSENT),
            *map(
                figure, (one.system, one.parent, one.tuned, one.tuned_over_parent, one.native_over_portable)
            ),
        ]
        for report, one in zip(comparison.reports, comparison.scores, strict=True)
    ]
    title = f"Score, against {comparison.reference.label}"
    return Table(title, [*header, "tuned/parent", "native/portable"], rows).without_empty_columns()


def costs(comparison: Comparison) -> list[Table]:
    rows = [
        [marked(report), *map(figure, (one.per_price, one.per_kilowatt, one.joules))]
        for report, one in zip(comparison.reports, comparison.scores, strict=True)
    ]
    header = ["report", "score per unit of price", "score per kW", "energy to solution / J"]
    table = Table("Cost and power", header, rows).without_empty_columns()
    return [table] * (len(table.header) > 1)


def as_text(comparison: Comparison) -> str:
    tables = [machines(comparison), speed_ups(comparison), *all_variants(comparison)]
    tables += [
        *map(scaling, sweeps(comparison)),
        portability(comparison),
        scores(comparison),
        *costs(comparison),
    ]
    lists = {
        "Reading the scores": comparison.statements,
        "Flags": comparison.flags,
        "Notes": comparison.notes,
    }
    notes = ["\n  ".join([title, *lines]) for title, lines in lists.items() if lines]
    return "\n\n".join([table.as_text() for table in tables] + notes)
