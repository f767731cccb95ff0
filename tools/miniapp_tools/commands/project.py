"""Writes a projected report for a machine that does not exist yet, from a measured one. compare marks it."""

import argparse
import json
from pathlib import Path

from ..comparison.fields import read_json
from ..comparison.projection import project
from ..comparison.report import read_report
from ..model import InputError
from ..output import replace_file
from .arguments import by_kind, check_output
from .output_kinds import PROJECTION


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("report", type=Path, metavar="REPORT.json", help="measured, on the nearest machine that exists")
    add("--device", required=True, metavar="NAME", help="the machine that is offered")
    add(
        "--speed-ups",
        type=by_kind,
        required=True,
        metavar="KIND=FACTOR,...",
        help="over that report; others keep 1",
    )
    add("-o", "--output", type=Path, required=True, metavar="FILE.json")


def run(arguments: argparse.Namespace) -> int:
    path = arguments.report
    check_output(arguments.output, path, kind=PROJECTION)
    basis = read_report(path, path.stem)
    if basis.projection is not None:
        raise InputError(f"{path}: is itself a projection; start from a measured report")
    kinds = sorted({problem.kind for problem in basis.problems.values()})
    for kind, factor in arguments.speed_ups.items():
        if kind not in kinds or not factor:
            raise InputError(
                f"--speed-ups has {kind}={factor:g}, but takes positive factors for {', '.join(kinds)}"
            )
    values = project(read_json(path), basis, arguments.device, arguments.speed_ups)
    replace_file(arguments.output, (json.dumps(values, indent=2) + "\n").encode())
    return 0
