"""A comparison as one HTML page that needs no other file. Every text passes through `escape`."""

import re
from html import escape
from importlib.resources import files

from . import plots, tables
from .scaling import sweeps
from .score import Comparison
from .tables import Table

POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def table(source: Table) -> str:
    def row(tag: str, cells: list[str]) -> str:
        classes = ("text" if n < source.text_columns else "figure" for n in range(len(cells)))
        return "".join(f'<{tag} class="{a}">{escape(b)}</{tag}>' for a, b in zip(classes, cells, strict=True))

    body = "\n".join(f"<tr>{row('td', cells)}</tr>" for cells in source.rows)
    return (
        f'<div class="wide"><table><caption>{escape(source.title)}</caption>\n'
        f"<thead><tr>{row('th', source.header)}</tr></thead>\n<tbody>{body}</tbody></table></div>"
    )


def plot(svg: str) -> str:
    """HTML needs neither the prologue of an SVG file nor its namespaces."""
    inline = re.sub(r' xmlns(:xlink)?="[^"]*"', "", svg[svg.index("<svg") :], count=2)
    return f'<div class="wide">{inline}</div>'


def section(title: str, explanation: str, *parts: str) -> str:
    return "\n".join([f"<section><h2>{escape(title)}</h2><p>{escape(explanation)}</p>", *parts, "</section>"])


def listing(title: str, explanation: str, lines: list[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return section(title, explanation, f"<ul>{items}</ul>") if lines else ""


def cards(comparison: Comparison) -> str:
    return "\n".join(
        f'<div class="card" style="--colour: {plots.colour(n)}">{escape(tables.marked(report))}'
        f"<strong>{tables.figure(scores.score)}</strong><p>Portable: {tables.figure(scores.portable)}</p>"
        f"<p>{escape(report.device)}</p>"
        f"<p>{escape(report.back_end)}</p></div>"
        for n, (report, scores) in enumerate(zip(comparison.reports, comparison.scores, strict=True))
    )


def scaling(comparison: Comparison) -> str:
    if found := sweeps(comparison):
        parts = (part for one in found for part in (table(tables.scaling(one)), plot(plots.scaling(one))))
        return section("Scaling", "Each workload's rate, among the runs on one kind of device.", *parts)
    return section(
        "Scaling",
        "Each kernel's bandwidth against its size; the lines are the copy bandwidths. "
        "For scaling with threads, ranks or copies, use miniapp-tools sweep.",
        plot(plots.rates_by_size(comparison)),
    )


def sections(comparison: Comparison) -> list[str]:
    return [
        listing("Flags", "These figures are implausible, and need an explanation.", comparison.flags),
        section(
            "Scores",
            "Weighted geometric means of speed-ups. Each variant is set against the same one.",
            *map(table, [tables.scores(comparison), *tables.costs(comparison)]),
            table(tables.machines(comparison)),
        ),
        listing("Reading the scores", "What the figures above do not show.", comparison.statements),
        listing("Notes", "The runs' own warnings, and the limits of this comparison.", comparison.notes),
        section(
            "Speed-ups",
            "The fastest tuned variant of each kernel. A kernel with no weight is not scored.",
            plot(plots.speed_ups(comparison)),
            table(tables.speed_ups(comparison)),
        ),
        section(
            "Roofline",
            "The roofs are each run's own copy bandwidth and matrix-product rate. Work is what the problem "
            "needs, so a kernel whose data stay in cache can lie above its roof.",
            plot(plots.roofline(comparison)),
        ),
        scaling(comparison),
        section(
            "Portability",
            "How near portable comes to the fastest variant, and the scored one to the roofline. "
            "Pennycook's metric is the harmonic mean over the reports.",
            *map(table, [tables.portability(comparison), *tables.all_variants(comparison)]),
        ),
    ]


def document(title: str, *parts: str) -> bytes:
    style = files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    lines = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n<style>\n{style}</style></head><body>",
        f"<h1>{title}</h1>",
        *parts,
        "</body></html>\n",
    ]
    return "\n".join(lines).encode()


def as_html(comparison: Comparison) -> bytes:
    return document(
        "miniapp comparison",
        f"<p>Scores against {escape(comparison.reference.label)}. Higher is faster.</p>",
        f'<div class="cards">{cards(comparison)}</div>',
        *sections(comparison),
    )
