"""Scores reports against the first, and prints each kernel's speed-up."""

import argparse
from pathlib import Path
from typing import Any

from ..comparison import export, tables
from ..comparison.repeats import pool
from ..comparison.report import read_report
from ..comparison.score import Comparison, Terms
from ..model import InputError
from ..output import replace_file
from ..text import printable
from .arguments import by_kind, check_all_outputs, counts, names, positive, positives, reports_in
from .output_kinds import PAGE, PLOT, SCORES, TIMINGS

MEAN_ROUNDING = 1e-12  # A score that misses its threshold by this fraction has only been rounded.


def add_outputs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--html", type=Path, metavar="FILE", help="one page, with roofline, speed-up and scaling plots")
    add("--svg", type=Path, metavar="FILE", help="the speed-up plot")
    add("--csv", type=Path, metavar="FILE", help="a row for each timing")
    add("--json", type=Path, metavar="FILE", help="the scores and every other figure")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "reports",
        type=Path,
        nargs="+",
        metavar="REPORT.json",
        help="from miniapp --json; the reference first. A folder holds the repeats of one bid.",
    )
    add(
        "--nodes",
        type=counts,
        metavar="N,...",
        help="also score systems of so many nodes, for all or for each",
    )
    add("--threshold", type=positive, metavar="SCORE", help="status 1 if a node, or a system, scores less")
    add("--only", type=names, metavar="NAME,...", help="compare these workloads only")
    add("--any-size", action="store_true", help="accept other replications of a problem, and compare rates")
    add("--weights", type=by_kind, metavar="KIND=W,...", help="a kind that is not named keeps 1")
    add("--price", type=positives, metavar="P,...", help="of a node, for all or for each")
    add("--power", type=positives, metavar="WATTS,...", help="of a node, for all or for each")
    add("--strict", action="store_true", help="refuse a report that is flagged as implausible")
    add_outputs(parser)


def check_outputs(arguments: argparse.Namespace, inputs: list[Path]) -> None:
    paths = {PAGE: arguments.html, PLOT: arguments.svg, TIMINGS: arguments.csv, SCORES: arguments.json}
    check_all_outputs(paths, inputs)


def load(
    paths: list[Path],
    any_size: bool = False,
    nodes: list[int] | None = None,
    only: list[str] | None = None,
    terms: Terms | None = None,
) -> Comparison:
    """Reports go by their files' names, or by their paths where the names are the same."""
    stems = [path.stem for path in paths]
    labels = [path.stem if stems.count(path.stem) == 1 else str(path).removesuffix(".json") for path in paths]
    reports = [
        pool([read_report(run, printable(label), only) for run in reports_in(path)])
        for path, label in zip(paths, labels, strict=True)
    ]
    return Comparison(reports, any_size, nodes, terms)


def present(comparison: Comparison, arguments: argparse.Namespace) -> None:
    # A sweep may have made a report where an output was to go.
    check_outputs(
        arguments, [run.path for report in comparison.reports for run in report.repeats or [report]]
    )
    if arguments.json:
        replace_file(arguments.json, export.as_json(comparison))
    if arguments.csv:
        replace_file(arguments.csv, export.as_csv(comparison))
    if arguments.html or arguments.svg:
        from ..comparison import page, plots  # Matplotlib is slow to import.

        if arguments.html:
            replace_file(arguments.html, page.as_html(comparison))
        if arguments.svg:
            replace_file(arguments.svg, plots.speed_ups(comparison).encode())
    print(tables.as_text(comparison))


def accept(comparison: Comparison, threshold: float) -> bool:
    print()
    passed = []
    for report, scores in zip(comparison.reports[1:], comparison.scores[1:], strict=True):
        score, what = (
            (scores.system, f"on {scores.nodes} nodes") if scores.system else (scores.per_node, "per node")
        )
        passed.append(score >= threshold * (1 - MEAN_ROUNDING))
        word = "PASS" if passed[-1] else "FAIL"
        print(f"{word}: {tables.marked(report)} scores {score:.6g} {what}, and needs {threshold:g}")
    return all(passed)


def for_each_report(arguments: argparse.Namespace, option: str) -> list[Any]:
    given, count = getattr(arguments, option) or [], len(arguments.reports)
    if len(given) not in (0, 1, count):
        raise InputError(f"--{option} needs one figure, or one for each of the {count} reports")
    return given * count if len(given) == 1 else given


def run(arguments: argparse.Namespace) -> int:
    paths = arguments.reports
    nodes, prices, watts = (for_each_report(arguments, option) for option in ("nodes", "price", "power"))
    if arguments.threshold and len(paths) < 2:
        raise InputError("--threshold needs a reference and at least one more report")
    check_outputs(arguments, paths)
    comparison = load(
        paths,
        arguments.any_size,
        nodes,
        arguments.only,
        Terms(arguments.weights, tuple(prices), tuple(watts)),
    )
    if arguments.strict and comparison.flags:
        more = f", and {len(comparison.flags) - 1} more" * (len(comparison.flags) > 1)
        raise InputError(f"--strict refuses {comparison.flags[0]}{more}")
    present(comparison, arguments)
    return 0 if not arguments.threshold or accept(comparison, arguments.threshold) else 1
