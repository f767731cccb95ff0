"""A fleet as one HTML page, whose size does not grow with the nodes."""

import io
import math
from html import escape

import numpy as np
from matplotlib.ticker import MaxNLocator

from . import page, plots
from .fleet import Fleet
from .tables import duration

MOST_ROWS = 1000
BINS, COLUMNS = 60, 3
LONGEST_LINE = 300


def distributions(fleet: Fleet) -> str:
    """Counts are on a logarithmic axis, so that one node shows beside ten thousand."""
    rows = math.ceil(len(fleet.kernels) / COLUMNS)
    with plots.canvas(1.9 * rows, svg := io.StringIO()) as unused:
        drawing = unused.figure
        unused.remove()
        for n, kernel in enumerate(fleet.kernels):
            axes = drawing.add_subplot(rows, COLUMNS, n + 1)
            ratios, limit = fleet.seconds[:, n] / fleet.medians[n], 1 + fleet.allowed
            counts, edges = np.histogram(
                ratios, BINS, (min(ratios.min(), 0.9), max(ratios.max(), 1.05 * limit))
            )
            slow = edges[1:] > limit
            for chosen, colour in ((~slow, plots.colour(0)), (slow, plots.colour(1))):
                axes.stairs(
                    np.where(chosen, np.maximum(counts, 0.5), 0.5),
                    edges,
                    baseline=0.5,
                    fill=True,
                    color=colour,
                )
            axes.axvline(limit, color=plots.FAINT, linestyle="--", linewidth=1)
            axes.set(yscale="log", ylim=(0.5, max(2 * counts.max(), 10)))
            axes.yaxis.set_major_formatter("{x:g}")
            axes.minorticks_off()
            axes.xaxis.set_major_locator(MaxNLocator(5))
            axes.set_title(
                f"{plots.short(kernel.name)}: {duration(fleet.medians[n])}\n{plots.short(kernel.workload)}",
                size=9,
                loc="left",
            )
    return svg.getvalue()


def listing(title: str, explanation: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_ROWS} more"] * (len(lines) > MOST_ROWS)
    return page.listing(title, explanation, [line[:LONGEST_LINE] for line in lines[:MOST_ROWS]] + more)


def as_html(fleet: Fleet) -> bytes:
    slow = [page.table(fleet.slow_table(MOST_ROWS))] * bool(fleet.slow)
    return page.document(
        "miniapp fleet",
        f"<p>{len(fleet.nodes)} nodes of {escape(fleet.example.device)}.</p>",
        page.section(
            fleet.verdict(),
            "Each node is set against the median of them all.",
            page.table(fleet.kinds_table()),
            *slow,
        ),
        listing("Not verified", "These nodes gave wrong answers, or did not finish.", fleet.failed),
        listing(
            "Unusable", "These reports could not be read, or do not agree with the others.", fleet.unusable
        ),
        listing("Flags", "These figures are implausible.", fleet.flagged),
        page.section(
            "Distributions",
            "Nodes by their time over the median, which is in each title. The dashed line is a kind's limit.",
            page.plot(distributions(fleet)),
            page.table(fleet.kernels_table()),
        ),
    )
