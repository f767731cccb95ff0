"""Merges the workloads of several inputs into one, as a site's own mix."""

import argparse
from pathlib import Path

from ..model import InputError
from ..recipes.copies import InputWriter
from ..storage.group import open_file
from ..text import printable
from .arguments import check_output
from .output_kinds import INPUT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="+",
        metavar="INPUT.h5[:NAME[=NEW],...]",
        help="all its workloads, or those named, with any new names",
    )
    add("-o", "--output", type=Path, required=True, metavar="FILE.h5")


def choice(text: str) -> tuple[Path, list[tuple[str, str]]]:
    """The file, and the old and the new name of each workload that is chosen from it."""
    path, colon, chosen = text.rpartition(":")
    if not colon or Path(text).exists():
        return Path(text), []
    parts = (part.partition("=") for part in chosen.split(","))
    return Path(path), [(old, new or old) for old, _, new in parts]


def run(arguments: argparse.Namespace) -> int:
    choices = [choice(text) for text in arguments.inputs]
    check_output(arguments.output, *(path for path, _ in choices), kind=INPUT)
    writer, origins = InputWriter(), dict[str, Path]()
    for path, chosen in choices:
        with open_file(path, "miniapp") as root:
            workloads = root.group("workloads")
            workloads.require(workloads.members(), "", "is empty")
            for old, new in chosen or [(name, name) for name in workloads.members()]:
                workloads.require(old in workloads.members(), old, "there is no such workload")
                if "/" in new or new == ".":
                    raise InputError(f"'{new}' cannot name a workload")
                if new in origins:
                    raise InputError(
                        f"{origins[new]} and {path} both have {new}; rename one, as in {path}:{old}=NEW"
                    )
                origins[new] = path
                writer.add(new, workloads.group(old))
    writer.save(arguments.output)
    print(printable(f"{len(origins)} workloads: {', '.join(origins)}"))
    return 0
