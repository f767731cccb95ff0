"""Scores reports against the first, and prints each kernel's speed-up."""

import argparse
from pathlib import Path

from ..comparison import export, tables
from ..comparison.report import read_report
from ..comparison.score import Comparison
from ..model import InputError
from ..output import replace_file
from ..text import printable
from .arguments import check_output, counts, names, positive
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
        help="from miniapp --json; the reference first",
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
    add_outputs(parser)


def check_outputs(arguments: argparse.Namespace, inputs: list[Path]) -> None:
    paths = {PAGE: arguments.html, PLOT: arguments.svg, TIMINGS: arguments.csv, SCORES: arguments.json}
    outputs = {kind: path for kind, path in paths.items() if path}
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise InputError("two outputs name the same file")
    for kind, path in outputs.items():
        check_output(path, *inputs, kind=kind)


def load(
    paths: list[Path], any_size: bool = False, nodes: list[int] | None = None, only: list[str] | None = None
) -> Comparison:
    """Reports go by their files' names, or by their paths where the names are the same."""
    stems = [path.stem for path in paths]
    labels = [path.stem if stems.count(path.stem) == 1 else str(path).removesuffix(".json") for path in paths]
    reports = [read_report(path, printable(label), only) for path, label in zip(paths, labels, strict=True)]
    return Comparison(reports, any_size, nodes)


def present(comparison: Comparison, arguments: argparse.Namespace) -> None:
    # A sweep may have made a report where an output was to go.
    check_outputs(arguments, [report.path for report in comparison.reports])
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
        print(f"{word}: {report.label} scores {score:.6g} {what}, and needs {threshold:g}")
    return all(passed)


def run(arguments: argparse.Namespace) -> int:
    paths, nodes = arguments.reports, arguments.nodes
    if nodes and len(nodes) == 1:
        nodes = nodes * len(paths)
    if nodes and len(nodes) != len(paths):
        raise InputError(f"--nodes needs one count, or one for each of the {len(paths)} reports")
    if arguments.threshold and len(paths) < 2:
        raise InputError("--threshold needs a reference and at least one more report")
    check_outputs(arguments, paths)
    comparison = load(paths, arguments.any_size, nodes, arguments.only)
    present(comparison, arguments)
    return 0 if not arguments.threshold or accept(comparison, arguments.threshold) else 1
