"""Builds several back ends in a checkout, runs an input on each, and compares them with the first."""

import argparse
from pathlib import Path

from ..model import InputError
from . import compare, runs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    runs.add_arguments(parser)
    add = parser.add_argument
    add("back_ends", nargs="+", metavar="BACK_END", help="as tools/build.sh names them, such as openmp")
    add("--source", type=Path, default=Path(), metavar="DIR", help="the checkout (default: this folder)")
    compare.add_outputs(parser)


def build(source: Path, back_ends: list[str]) -> None:
    """./miniapp goes on pointing at the build that it did."""
    link = source / "miniapp"
    before = link.readlink() if link.is_symlink() else None
    try:
        for name in back_ends:
            runs.call([str(source / "tools" / "build.sh"), name])
    finally:
        if before:
            link.unlink(missing_ok=True)
            link.symlink_to(before)


def run(arguments: argparse.Namespace) -> int:
    source, back_ends = arguments.source.absolute(), list(dict.fromkeys(arguments.back_ends))
    if not (source / "tools" / "build.sh").is_file():
        raise InputError(f"{source}: is not a checkout of miniapp; name one with --source")
    runs.prepare(arguments)
    compare.check_outputs(arguments, [arguments.input])
    build(source, back_ends)
    reports = [
        runs.run_program([str(source / "build" / name / "miniapp")], arguments, name) for name in back_ends
    ]
    compare.present(compare.load(reports), arguments)
    return 0
