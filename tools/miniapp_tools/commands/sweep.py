"""Runs an input at several sizes, thread counts or rank counts, and compares the reports."""

import argparse
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..model import InputError
from . import compare, runs
from .arguments import counts, names, replication


def replications(text: str) -> list[str]:
    return ["x".join(map(str, replication(part))) for part in names(text)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    runs.add_arguments(parser)
    add = parser.add_argument
    add("--threads", type=counts, metavar="N,...", help="per rank")
    add("--ranks", type=counts, metavar="N,...", help="weak scaling if --replicate grows with them")
    add("--replicate", type=replications, metavar="AxBxC,...", help="lists go in step; one value serves all")
    add(
        "--program", default="miniapp", metavar="FILE", help="default: ./miniapp, or else miniapp on the PATH"
    )
    add("--launcher", type=shlex.split, default="mpirun -n", metavar="'...'", help="default: mpirun -n")
    compare.add_outputs(parser)


def steps(arguments: argparse.Namespace) -> list[dict[str, str]]:
    lists = {
        name: values for name in ("ranks", "threads", "replicate") if (values := getattr(arguments, name))
    }
    length = max(map(len, lists.values()), default=0)
    if length < 2 or any(len(values) not in (1, length) for values in lists.values()):
        raise InputError("give --threads, --ranks or --replicate a list; several lists must be equally long")
    found = [{name: str(values[n % len(values)]) for name, values in lists.items()} for n in range(length)]
    if any(found.count(step) > 1 for step in found):
        raise InputError("a step of the sweep appears twice")
    return found


def command(step: dict[str, str], program: str, launcher: list[str]) -> Iterator[str]:
    if "ranks" in step:
        yield from (*launcher, step["ranks"])
    yield program
    if "threads" in step:
        yield f"--kokkos-num-threads={step['threads']}"
    if "replicate" in step:
        yield from ("--replicate", step["replicate"])


def find_program(name: str) -> str:
    if found := shutil.which(str(Path(name).absolute())) or shutil.which(name):
        return found
    raise InputError(f"{name}: there is no such program; build it, or name it with --program")


def run(arguments: argparse.Namespace) -> int:
    planned, program = steps(arguments), find_program(arguments.program)
    runs.prepare(arguments)
    compare.check_outputs(arguments, [arguments.input])
    reports = [
        runs.run_program(
            list(command(step, program, arguments.launcher)),
            arguments,
            "-".join(f"{name}-{value}" for name, value in step.items()),
            bind="ranks" not in step,  # The launcher binds ranks.
        )
        for step in planned
    ]
    compare.present(compare.load(reports, any_size=True), arguments)
    return 0
