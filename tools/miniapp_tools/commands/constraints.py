"""A constraints workload, from GROMACS's files."""

import argparse
from pathlib import Path

from ..recipes.gromacs_step import read_step
from ..recipes.input_file import constraints_workload, write_input
from .arguments import check_output
from .output_kinds import INPUT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("structure", type=Path, metavar="STRUCTURE", help="a .gro or .pdb file")
    add("topology", type=Path, metavar="TOPOLOGY", help="a .top file; includes are also sought in $GMXLIB")
    add("--bonds", choices=["h-bonds", "all-bonds"], default="h-bonds", help="default: h-bonds")
    add("--ignore-names", action="store_true", help="accept atom names that suggest another order")
    add("-o", "--output", type=Path, required=True, metavar="FILE.h5")


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output, arguments.structure, arguments.topology, kind=INPUT)
    all_bonds = arguments.bonds == "all-bonds"
    step = read_step(arguments.structure, arguments.topology, all_bonds, arguments.ignore_names)
    write_input(arguments.output, {"constraints": constraints_workload(step)})
    return 0
