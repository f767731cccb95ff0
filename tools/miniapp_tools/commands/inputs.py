"""Regenerates the files that ship in inputs/."""

import argparse
from pathlib import Path

from ..recipes.shipped import benchmarks
from ..recipes.shipped import inputs as shipped_inputs
from ..recipes.shipped import scfs as shipped_scfs
from .arguments import check_output
from .output_kinds import INPUT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, nargs="?", default=Path("inputs"), help="default: inputs")
    parser.add_argument(
        "--benchmarks", action="store_true", help="the frozen problems instead; takes minutes"
    )
    parser.add_argument(
        "--abacus", type=Path, metavar="PROGRAM", help="first recompute the SCFs' answers with it"
    )


def run(arguments: argparse.Namespace) -> int:
    recipes = benchmarks if arguments.benchmarks else shipped_inputs
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in recipes.FILES:
        check_output(arguments.folder / name, kind=INPUT)
    if arguments.abacus:
        shipped_scfs.recompute_answers(arguments.abacus)
    recipes.write_all(arguments.folder)
    return 0
