"""A covariant_derivative workload, from a gauge configuration in the NERSC, ILDG, SciDAC or MILC format."""

import argparse
from pathlib import Path

import numpy as np

from ..formats.gauge.any_format import read_configuration
from ..kinds.covariant_derivative.reference import Problem
from ..model import InputError
from ..recipes.input_file import gauge_workload, write_input
from .arguments import check_output, count
from .output_kinds import INPUT

HEADER_TOLERANCE = 1e-4  # Some headers give a plaquette to few digits.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("configuration", type=Path, metavar="CONFIGURATION")
    add("--extents", type=count, nargs=4, metavar=("X", "Y", "Z", "T"), help="for a file that states none")
    add("--spins", type=int, choices=[4, 1], default=4, help="default: 4")
    add("--link-reals", type=int, choices=[18, 12, 8], default=18, help="default: 18")
    add("--right-hand-sides", type=count, default=1, metavar="N", help="default: 1")
    add("--time-boundary", choices=["periodic", "antiperiodic"], default="periodic", help="default: periodic")
    add("-o", "--output", type=Path, required=True, metavar="FILE.h5")


def run(arguments: argparse.Namespace) -> int:
    path = arguments.configuration
    check_output(arguments.output, path, kind=INPUT)
    found = read_configuration(path, arguments.extents)
    antiperiodic = arguments.time_boundary == "antiperiodic"
    problem = Problem(
        found.extents,
        found.links,
        spins=arguments.spins,
        antiperiodic=antiperiodic,
        sides=arguments.right_hand_sides,
    )
    workload = gauge_workload(problem, link_reals=arguments.link_reals)

    # The checksum cannot see extents in the wrong order; the plaquette can.
    plaquette = float(workload.answers["plaquette"])
    measured = {
        "PLAQUETTE": plaquette,
        "LINK_TRACE": np.trace(found.links, axis1=-2, axis2=-1).real.mean() / 3,
    }
    for key, stated in found.stated.items():
        if not abs(stated - measured[key]) < HEADER_TOLERANCE:
            raise InputError(
                f"{path}: the header's {key} is {stated}, but the links give {measured[key]:.10f}"
            )

    write_input(arguments.output, {"covariant_derivative": workload})
    checksum = "checksum verified" if found.has_checksum else "the file has no checksum"
    print(f"{' x '.join(map(str, found.extents))} sites, plaquette {plaquette:.12f}, {checksum}")
    return 0
