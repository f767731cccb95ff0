"""The command line."""

import argparse
import math
import sys
from pathlib import Path
from typing import NoReturn

import numpy as np

from . import shipped_inputs
from .gromacs import read_step
from .input_file import Workload, constraints_workload, write_input
from .model import InputError
from .reference import grid, plane_waves
from .structures import fast_grid, least_grid, read_system

DEFAULT_ECUT_RY = {"grid_integration": 100.0, "local_hamiltonian": 60.0}


def check_output(output: Path, *inputs: Path) -> None:
    if not output.parent.is_dir() or output.is_dir():
        raise InputError(f"{output}: is a folder, or its folder does not exist")
    if output.exists() and any(output.samefile(path) for path in inputs):
        raise InputError(f"{output}: is an input, which is never overwritten")


def dft(arguments: argparse.Namespace) -> None:
    check_output(arguments.output, arguments.structure)
    system = read_system(arguments.structure, arguments.species_dir)
    cutoff = (arguments.ecut or DEFAULT_ECUT_RY[arguments.kind]) / 2
    shape = arguments.grid or fast_grid(system.cell, cutoff)
    workload = Workload({"kind": arguments.kind, "grid": shape}, system)
    if arguments.kind == "local_hamiltonian":
        needed = least_grid(system.cell, cutoff)
        if np.less(shape, needed).any():
            raise InputError(
                f"the grid is too small for {2 * cutoff:g} Ry, which needs {' x '.join(map(str, needed))}"
            )
        bands = arguments.bands or math.ceil(sum(species.valence for species, _ in system.atoms) / 2)
        if bands > system.orbital_count:
            raise InputError(f"{bands} bands cannot be made from {system.orbital_count} orbitals")
        workload.attributes.update(
            cutoff=cutoff, bands=bands, forms="all" if arguments.all_forms else "basic"
        )
        if arguments.answers:
            workload.answers = plane_waves.answers(system, shape, cutoff, bands, np.zeros(3))
    else:
        workload.attributes.update(meta_gga=int(arguments.all_forms))
        if arguments.answers:
            workload.answers = grid.answers(system, shape, meta_gga=arguments.all_forms)
    write_input(arguments.output, {arguments.kind: workload})


def constraints(arguments: argparse.Namespace) -> None:
    check_output(arguments.output, arguments.structure, arguments.topology)
    step = read_step(arguments.structure, arguments.topology, arguments.bonds == "all-bonds")
    write_input(arguments.output, {"constraints": constraints_workload(step)})


def inputs(arguments: argparse.Namespace) -> None:
    arguments.folder.mkdir(parents=True, exist_ok=True)
    shipped_inputs.write_all(arguments.folder)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    positive(text)
    return int(text)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def make_parser() -> Parser:
    parser = Parser(prog="miniapp-tools", description="Makes input files for miniapp.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("dft", help="an electronic-structure workload, from a periodic structure")
    command.set_defaults(run=dft)
    add = command.add_argument
    add("structure", type=Path, metavar="STRUCTURE", help="any format that ASE reads, such as extended XYZ")
    add("--kind", required=True, choices=list(DEFAULT_ECUT_RY))
    add(
        "--species-dir",
        type=Path,
        metavar="DIR",
        help="ABACUS .orb and UPF files (default: built-in H and O)",
    )
    add("--xc", choices=["lda", "pbe"], help="changes nothing: these kinds evaluate no functional")
    add("--ecut", type=positive, metavar="RY", help="the bands' cutoff (default: 100, or 60 for plane waves)")
    add(
        "--grid", type=count, nargs=3, metavar=("NX", "NY", "NZ"), help="default: the least that suits --ecut"
    )
    add("--bands", type=count, metavar="N", help="default: half the valence electrons")
    add("--all-forms", action="store_true", help="add the meta-GGA, or the spin, LAPW and density, kernels")
    add("--answers", action="store_true", help="store NumPy's answers, which is slow for dozens of atoms")
    add("-o", "--output", type=Path, required=True, metavar="FILE.h5")

    command = commands.add_parser("constraints", help="a constraints workload, from GROMACS files")
    command.set_defaults(run=constraints)
    add = command.add_argument
    add("structure", type=Path, metavar="STRUCTURE", help="a .gro or .pdb file")
    add("topology", type=Path, metavar="TOPOLOGY", help="a .top file; includes are also sought in $GMXLIB")
    add("--bonds", choices=["h-bonds", "all-bonds"], default="h-bonds", help="default: h-bonds")
    add("-o", "--output", type=Path, required=True, metavar="FILE.h5")

    command = commands.add_parser("inputs", help="regenerate the files that ship in inputs/")
    command.set_defaults(run=inputs)
    command.add_argument("folder", type=Path, nargs="?", default=Path("inputs"), help="default: inputs")
    return parser


def main(argv: list[str] | None = None) -> int:
    try:
        arguments = make_parser().parse_args(argv)
        arguments.run(arguments)
    except InputError as error:
        status, message = 2, str(error)
    except OSError as error:
        status, message = 2, f"{error.filename}: {error.strerror}"
    except MemoryError:
        status, message = 3, "out of memory"
    else:
        return 0
    print("miniapp-tools:", *message.split(), file=sys.stderr)
    return status
