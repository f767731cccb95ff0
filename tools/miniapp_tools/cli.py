"""The command line."""

import argparse
import sys
import warnings
from importlib import import_module
from typing import NoReturn

from .commands.runs import RunFailedError
from .model import InputError, InputWarning
from .text import printable

# Each is the module of that name in commands/, which is imported only when it is called for.
COMMANDS = {
    "dft": "make an electronic-structure workload from a periodic structure",
    "constraints": "make a constraints workload from GROMACS files",
    "gauge": "make a covariant-derivative workload from a NERSC, ILDG, SciDAC or MILC configuration",
    "species": "write the built-in species as UPF and ABACUS orbital files",
    "merge": "merge the workloads of several inputs into one",
    "tender": "make a buyer's own problem from an input, with no stored answers",
    "check": "confirm in NumPy that results belong to an input and are right",
    "compare": "score reports against the first",
    "project": "write a projected report for a machine that does not exist yet",
    "fleet": "name the slow nodes among many reports",
    "sweep": "run an input at several sizes, thread counts or rank counts, and compare",
    "back-ends": "build several back ends, run an input on each, and compare",
    "inputs": "regenerate the files that ship in inputs/",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def make_parser(chosen: list[str]) -> Parser:
    parser = Parser(
        prog="miniapp-tools", description="Makes miniapp's inputs, and judges what it gives back."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name in chosen:
            module = import_module(f".commands.{name.replace('-', '_')}", __package__)
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser


def say(message: str) -> None:
    print("miniapp-tools:", *map(printable, message.split()), file=sys.stderr)


def run(arguments: argparse.Namespace) -> int:
    """Warnings wait for the command's end, so that a refusal is the only line."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", InputWarning)
        status = int(arguments.run(arguments))
    for warning in caught:
        say(f"warning: {warning.message}")
    return status


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        return run(make_parser(argv[:1]).parse_args(argv))
    except InputError as error:
        status, message = 2, str(error)
    except RunFailedError as error:
        status, message = error.status, str(error)
    except OSError as error:
        status, message = 2, f"{error.filename or 'output'}: {error.strerror}"
    except MemoryError:
        status, message = 3, "out of memory"
    say(message)
    return status
