"""Builds several back ends in a checkout, runs an input on each, and compares them with the first."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from ..model import InputError
from . import compare, runs

# Kokkos's names for the architectures of each back end's GPUs follow these patterns.
ARCHITECTURES = {"cuda": r"(?!AMD|ARM|INTEL|RISCV)[A-Z]+\d{2,}", "hip": r"AMD_GFX\w+", "sycl": r"INTEL_\w+"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    runs.add_arguments(parser)
    add = parser.add_argument
    add("back_ends", nargs="+", metavar="BACK_END", help="openmp, cuda, hip, sycl, threads or serial")
    add("-D", action="append", default=[], dest="definitions", metavar="NAME=VALUE", help="for CMake")
    add("--source", type=Path, default=Path(), metavar="DIR", help="the checkout (default: this folder)")
    compare.add_outputs(parser)


def flags_for(name: str, back_ends: list[str], definitions: Sequence[str]) -> list[str]:
    """A GPU's architecture goes only to the back end that it belongs to."""
    others = [pattern for other, pattern in ARCHITECTURES.items() if other != name and other in back_ends]
    theirs = [re.compile(rf"Kokkos_ARCH_{pattern}[:=]") for pattern in others]
    return [f"-D{one}" for one in definitions if not any(pattern.match(one) for pattern in theirs)]


def build(source: Path, back_ends: list[str], definitions: Sequence[str] = ()) -> None:
    """./miniapp goes on pointing at the build that it did."""
    link = source / "miniapp"
    before = link.readlink() if link.is_symlink() else None
    try:
        for name in back_ends:
            runs.call([str(source / "tools" / "build.sh"), name, *flags_for(name, back_ends, definitions)])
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
    build(source, back_ends, arguments.definitions)
    reports = [
        runs.run_program([str(source / "build" / name / "miniapp")], arguments, name) for name in back_ends
    ]
    compare.present(compare.load(reports), arguments)
    return 0
