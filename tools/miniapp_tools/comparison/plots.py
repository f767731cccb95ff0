"""A comparison's plots, as SVG."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullFormatter, NullLocator

from .report import Kernel, Report, Timing
from .scaling import Sweep
from .score import Comparison
from .tables import figure, marked

WIDTH = 9.5  # The unit is the inch.
INK, FAINT, RULE = "#1f2933", "#7b8794", "#e4e7eb"
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6f4c9b", "#8c6d31"]
MARKERS = "osD^vP*X"
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "miniapp",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), FAINT),
}


@contextmanager
def canvas(height: float, svg: io.StringIO) -> Iterator[Axes]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # The warnings are of crowding and missing glyphs.
        drawing = Figure(figsize=(WIDTH, height), layout="constrained")
        yield drawing.add_subplot()
        drawing.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))


def short(text: str) -> str:
    return text if len(text) <= 44 else text[:43] + "…"


def colour(n: int) -> str:
    return COLOURS[n % len(COLOURS)]


def key(label: str, linestyle: Any = "", **style: Any) -> tuple[Line2D, str]:
    return Line2D([], [], linestyle=linestyle, **style), short(label)


def add_legend(axes: Axes, keys: list[tuple[Line2D, str]]) -> None:
    axes.legend(*zip(*keys, strict=True), loc="upper left", bbox_to_anchor=(1.01, 1))


def make_logarithmic(axes: Axes, name: str, label: str, unit: str = "") -> None:
    """Call it once the data are drawn."""
    axes.set(**{f"{name}scale": "log", f"{name}label": label})
    axis = axes.xaxis if name == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    axis.set_major_locator(
        LogLocator(subs=range(1, 10) if high < 8 * low else (1, 2, 5) if high < 300 * low else (1,))
    )
    axis.set_major_formatter(EngFormatter(unit) if unit else FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
    axis.grid()


def speed_ups(comparison: Comparison) -> str:
    """Bars for the scored variants, and marks for `parent` against the reference's."""
    others, kernels = comparison.reports[1:] or comparison.reports, list(comparison.weights)
    names = [kernel.name for kernel in kernels]
    labels = [
        short(one.name if names.count(one.name) == 1 else f"{one.name} ({one.workload})") for one in kernels
    ]
    rows, thickness = (
        np.array([*range(len(kernels)), len(kernels) + 0.5, len(kernels) + 1.5]),
        0.76 / len(others),
    )
    with canvas(1 + len(rows) * (0.12 + 0.17 * len(others)), svg := io.StringIO()) as axes:
        keys, any_parent = [], False
        for n, (report, scores) in enumerate(zip(others, comparison.scores[-len(others) :], strict=True)):
            shade = colour(n + len(comparison.reports) - len(others))
            places = rows + (n - (len(others) - 1) / 2) * thickness
            tuned = [
                *(comparison.speed_up(report, kernel) or 1 for kernel in kernels),
                scores.score,
                scores.portable or 1,
            ]
            parent = [
                *(comparison.speed_up(report, kernel, "parent") for kernel in kernels),
                scores.parent,
                None,
            ]
            axes.barh(places, np.subtract(tuned, 1), 0.9 * thickness, left=1, color=shade, alpha=0.85)
            for place, value, mark in zip(
                places[: None if scores.portable else -1], tuned, parent, strict=False
            ):
                if mark and mark != value:
                    axes.plot(mark, place, "o", color=INK, markerfacecolor="white", markersize=5)
                    any_parent = True
                where: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "ha": "right", "va": "center"}
                axes.annotate(f"{figure(value)}\N{MULTIPLICATION SIGN}", (1.07, place), color=shade, **where)
            keys.append(key(f"{marked(report)}: {report.device}".rstrip(": "), marker="s", color=shade))
        if any_parent:
            keys.append(key("parent against parent", marker="o", color=INK, markerfacecolor="white"))
        axes.axvline(1, color=INK, linewidth=1)
        axes.set_yticks(rows, [*labels, "Score", "Portable score"])
        axes.get_yticklabels()[-2].set_fontweight("bold")
        axes.set_ylim(rows[-1] + 0.7, -0.7)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.use_sticky_edges = False
        reference = comparison.reference
        make_logarithmic(
            axes, "x", f"Speed-up over {short(marked(reference))}: {short(reference.device)}".rstrip(": ")
        )
        axes.legend(*zip(*keys, strict=True), loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return svg.getvalue()


def scatter(
    axes: Axes, comparison: Comparison, place: Callable[[Report, Timing], tuple[float, float]]
) -> None:
    """A point for each scored kernel, with a colour for each report and a shape for each kind."""
    problems = comparison.reference.problems

    def kind(kernel: Kernel) -> str:
        return problems[kernel.workload].kind

    markers = dict(zip(dict.fromkeys(map(kind, comparison.weights)), cycle(MARKERS), strict=False))
    for n, report in enumerate(comparison.reports):
        for kernel in comparison.weights:
            x, y = place(report, report.scored(kernel))
            if x and y:
                axes.plot(x, y, markers[kind(kernel)], color=colour(n), markeredgecolor="white", markersize=8)
    keys = [key(report.label, linestyle="-", color=colour(n)) for n, report in enumerate(comparison.reports)]
    add_legend(axes, keys + [key(name, marker=marker, color=FAINT) for name, marker in markers.items()])


def roofline(comparison: Comparison) -> str:
    def place(report: Report, timing: Timing) -> tuple[float, float]:
        return timing.bytes and timing.flops / timing.bytes, report.copies * timing.flops / timing.seconds

    timings = [comparison.reference.scored(kernel) for kernel in comparison.weights]
    intensities = [1.0, *filter(None, (place(comparison.reference, timing)[0] for timing in timings))]
    x = np.geomspace(min(intensities) / 2, max(100, 2 * max(intensities)), 400)
    precision = "double" if any(timing.precision == "double" for timing in timings) else "single"
    with canvas(4.8, svg := io.StringIO()) as axes:
        for n, report in enumerate(comparison.reports):
            if report.copy_rate:
                axes.plot(
                    x, np.minimum(report.copy_rate * x, report.matrix_rate(precision) or np.inf), c=colour(n)
                )
        scatter(axes, comparison, place)
        axes.set_xlim(x[0], x[-1])
        make_logarithmic(axes, "x", "Flops per byte")
        make_logarithmic(axes, "y", "", "FLOP/s")
    return svg.getvalue()


def rates_by_size(comparison: Comparison) -> str:
    with canvas(4.2, svg := io.StringIO()) as axes:
        for n, report in enumerate(comparison.reports):
            if report.copy_rate:
                axes.axhline(report.copy_rate, color=colour(n))
        scatter(axes, comparison, lambda report, one: (one.bytes, report.copies * one.bytes / one.seconds))
        make_logarithmic(axes, "x", "Data per call", "B")
        make_logarithmic(axes, "y", "", "B/s")
    return svg.getvalue()


def scaling(sweep: Sweep) -> str:
    with canvas(4.2, svg := io.StringIO()) as axes:
        axes.plot(sweep.steps, sweep.ideal, "--", color=FAINT)
        keys = [key("the same rate" if sweep.axis == "work" else "ideal", linestyle="--", color=FAINT)]
        for n, (name, values) in enumerate(sweep.speed_ups.items()):
            style: dict[str, Any] = {
                "marker": MARKERS[n % len(MARKERS)],
                "color": colour(n),
                "linestyle": "-",
            }
            axes.plot(sweep.steps, values, **style)
            keys.append(key(name, **style))
        make_logarithmic(axes, "x", "Work, against the first" if sweep.axis == "work" else sweep.axis.title())
        make_logarithmic(axes, "y", "Rate, against the first")
        axes.set_xticks(sweep.steps, [f"{step:.4g}" for step in sweep.steps])
        axes.xaxis.set_minor_locator(NullLocator())
        add_legend(axes, keys)
    return svg.getvalue()
