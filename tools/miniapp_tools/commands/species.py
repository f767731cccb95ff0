"""Writes the built-in species as UPF and ABACUS orbital files, for other codes to run the same problem."""

import argparse
from pathlib import Path

from ase.data import chemical_symbols

from ..model import Needs
from ..recipes.pseudo_atom import ELEMENTS, built_in_species
from ..recipes.species_files import write_species
from .arguments import check_output
from .output_kinds import ORBITALS, PSEUDOPOTENTIAL


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="receives H.upf, H.orb, O.upf and O.orb")


def run(arguments: argparse.Namespace) -> int:
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for symbol in (chemical_symbols[atomic_number] for atomic_number in ELEMENTS):
        check_output(arguments.folder / f"{symbol}.upf", kind=PSEUDOPOTENTIAL)
        check_output(arguments.folder / f"{symbol}.orb", kind=ORBITALS)
    for atomic_number in ELEMENTS:
        write_species(
            arguments.folder, built_in_species(atomic_number, Needs.ORBITALS | Needs.PSEUDOPOTENTIAL)
        )
    return 0
