"""Makes a buyer's own problem from an input: the same sizes and cost, other numbers, and no answers."""

import argparse
from pathlib import Path

from ..recipes.copies import InputWriter
from ..recipes.tender import vary
from ..storage.group import open_file
from .arguments import check_output
from .output_kinds import INPUT


def seed(text: str) -> int:
    if not 0 <= int(text) < 2**64:
        raise ValueError(text)
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT.h5")
    add(
        "--seed",
        type=seed,
        required=True,
        metavar="N",
        help="from 0 to 2^64 - 1; the same one gives the same problem",
    )
    add("-o", "--output", type=Path, required=True, metavar="FILE.h5")


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output, arguments.input, kind=INPUT)
    writer = InputWriter()
    with open_file(arguments.input, "miniapp") as root:
        workloads = root.group("workloads")
        workloads.require(workloads.members(), "", "is empty")
        for name in workloads.members():
            source = workloads.group(name)
            vary(source, writer.add(name, source, with_answers=False), arguments.seed)
    writer.save(arguments.output)
    return 0
