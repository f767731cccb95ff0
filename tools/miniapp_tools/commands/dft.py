"""An electronic-structure workload, from a periodic structure."""

import argparse
import math
from pathlib import Path

import numpy as np

from ..kinds.grid_integration import reference as grid
from ..kinds.local_hamiltonian import reference as plane_waves
from ..model import InputError, Needs, System
from ..recipes.input_file import Workload, write_input
from ..recipes.kohn_sham import FEMTOSECOND, check_scope, dynamics_datasets, smeared_bands
from ..recipes.systems import fast_grid, least_grid, read_system
from .arguments import check_output, count, non_negative, positive
from .output_kinds import INPUT

NARROWEST, WIDEST = 1e-5, 1.0  # The program takes a smearing within these, in Hartree.
# Each kind has its needs of the species, and a default cutoff in Rydberg.
KINDS = {
    "lcao_scf": (Needs.ORBITALS | Needs.PSEUDOPOTENTIAL, 100.0),
    "pw_scf": (Needs.PSEUDOPOTENTIAL, 60.0),
    "md": (Needs.ORBITALS | Needs.PSEUDOPOTENTIAL, 100.0),
    "grid_integration": (Needs.ORBITALS, 100.0),
    "local_hamiltonian": (Needs.ORBITALS, 60.0),
}


def temperature(text: str) -> float:
    return non_negative(text)


def width(text: str) -> float:
    if (value := non_negative(text)) != 0 and not NARROWEST <= value <= WIDEST:
        raise argparse.ArgumentTypeError(f"{text} Ha is not 0, or from {NARROWEST:g} to {WIDEST:g}")
    return value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("structure", type=Path, metavar="STRUCTURE", help="ABACUS's STRU, or any format that ASE reads")
    add("--kind", required=True, choices=list(KINDS))
    add(
        "--species-dir",
        type=Path,
        metavar="DIR",
        help="UPF and ABACUS .orb files (default: built-in H and O)",
    )
    add("--xc", choices=["lda", "pbe"], default="pbe", help="the functional of an SCF or md (default: pbe)")
    add("--ecut", type=positive, metavar="RY", help="the bands' cutoff (default: 100, or 60 for plane waves)")
    add(
        "--grid", type=count, nargs=3, metavar=("NX", "NY", "NZ"), help="default: the least that suits --ecut"
    )
    add("--bands", type=count, metavar="N", help="default: half the valence electrons, or more if smeared")
    add(
        "--smearing",
        type=width,
        default=0.0,
        metavar="HA",
        help="the width s of occupations erfc((e - mu) / s)",
    )
    add("--iterations", type=count, metavar="N", help="make exactly N SCF iterations (default: converge)")
    add("--steps", type=count, default=10, metavar="N", help="of md (default: 10)")
    add("--dt", type=positive, default=0.5, metavar="FS", help="md's time step (default: 0.5)")
    add("--temperature", type=temperature, default=300.0, metavar="K", help="at md's start (default: 300)")
    add("--all-forms", action="store_true", help="add the meta-GGA, or the spin, LAPW and density, kernels")
    add("--multi-k", action="store_true", help="give grid_integration a block for each lattice vector")
    add("--answers", action="store_true", help="store NumPy's answers, which is slow for dozens of atoms")
    add("-o", "--output", type=Path, required=True, metavar="FILE.h5")


def add_bands(workload: Workload, system: System, cutoff: float, bands: int | None) -> int:
    needed = least_grid(system.cell, cutoff)
    if np.less(workload.attributes["grid"], needed).any():
        raise InputError(
            f"the grid is too small for {2 * cutoff:g} Ry, which needs {' x '.join(map(str, needed))}"
        )
    bands = bands or math.ceil(system.electrons / 2)
    if workload.attributes["kind"] != "pw_scf" and bands > system.orbital_count:
        raise InputError(f"{bands} bands cannot be made from {system.orbital_count} orbitals")
    workload.attributes.update(cutoff=cutoff, bands=bands)
    return bands


def add_scf(workload: Workload, system: System, cutoff: float, arguments: argparse.Namespace) -> None:
    if arguments.answers or arguments.all_forms:
        raise InputError("--answers and --all-forms are for grid_integration and local_hamiltonian")
    smearing = arguments.smearing
    check_scope(system, smearing)
    bands = add_bands(
        workload, system, cutoff, arguments.bands or (smeared_bands(system) if smearing else None)
    )
    if 2 * bands < system.electrons:
        raise InputError(f"{bands} bands cannot hold {system.electrons:g} electrons")
    if smearing:
        if 2 * bands == system.electrons:
            raise InputError(f"{bands} bands are all full, so --smearing needs more")
        workload.attributes["smearing"] = smearing
    workload.attributes["xc"] = arguments.xc
    if arguments.iterations:
        workload.attributes["iterations"] = arguments.iterations
    if arguments.kind == "md":
        workload.attributes.update(steps=arguments.steps, dt=arguments.dt * FEMTOSECOND)
        workload.datasets = dynamics_datasets(system, arguments.temperature)


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.output, arguments.structure, kind=INPUT)
    needs, default_ecut = KINDS[arguments.kind]
    if arguments.smearing and Needs.PSEUDOPOTENTIAL not in needs:
        raise InputError("--smearing is for lcao_scf, pw_scf and md")
    if arguments.multi_k and arguments.kind != "grid_integration":
        raise InputError("--multi-k is for grid_integration")
    system = read_system(arguments.structure, arguments.species_dir, needs)
    cutoff = (arguments.ecut or default_ecut) / 2
    shape = arguments.grid or fast_grid(system.cell, cutoff)
    workload = Workload({"kind": arguments.kind, "grid": shape}, system)
    if arguments.kind == "grid_integration":
        workload.attributes.update(meta_gga=int(arguments.all_forms))
        if arguments.multi_k:
            workload.attributes.update(multi_k=1)
        if arguments.answers:
            workload.answers = grid.answers(
                system, shape, meta_gga=arguments.all_forms, multi_k=arguments.multi_k
            )
    elif arguments.kind == "local_hamiltonian":
        bands = add_bands(workload, system, cutoff, arguments.bands)
        workload.attributes.update(forms="all" if arguments.all_forms else "basic")
        if arguments.answers:
            workload.answers = plane_waves.answers(system, shape, cutoff, bands, np.zeros(3))
    else:
        add_scf(workload, system, cutoff, arguments)
    write_input(arguments.output, {arguments.kind: workload})
    return 0
