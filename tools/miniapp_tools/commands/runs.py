"""Runs the program, for the commands that go on to compare its reports."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from ..model import InputError

BINDING = {"OMP_PROC_BIND": "spread", "OMP_PLACES": "cores"}


class RunFailedError(Exception):
    """With the status that the tool then ends with."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT.h5")
    add(
        "--folder",
        type=Path,
        default=Path("runs"),
        metavar="DIR",
        help="for the reports (default: runs)",
    )
    add(
        "--options",
        type=shlex.split,
        default=[],
        metavar="'...'",
        help="for the program, as in --options='--variant all'",
    )


def prepare(arguments: argparse.Namespace) -> None:
    if not arguments.input.is_file():
        raise InputError(f"{arguments.input}: there is no such file")
    arguments.folder.mkdir(parents=True, exist_ok=True)


def call(command: list[str], environment: dict[str, str] | None = None) -> None:
    """Its output goes to standard error, which leaves standard output to the comparison."""
    print("$", shlex.join(command), file=sys.stderr, flush=True)
    status = subprocess.run(command, env=environment, stdout=2, check=False).returncode
    if status != 0:
        raise RunFailedError(status if status in (1, 2, 4) else 3, f"{command[0]} ended with status {status}")


def run_program(command: list[str], arguments: argparse.Namespace, name: str, bind: bool = True) -> Path:
    """Gives the report. Threads are bound to cores, unless the environment says how."""
    report = Path(arguments.folder, f"{name}.json")
    environment = (BINDING if bind and BINDING.keys().isdisjoint(os.environ) else {}) | dict(os.environ)
    call([*command, str(arguments.input), "--json", str(report), *arguments.options], environment)
    return report
