"""Writes the built-in species as UPF and ABACUS orbital files, for other codes to run the same problem."""

import argparse
from pathlib import Path

from ..model import Needs
from ..recipes.pseudo_atom import ELEMENTS, built_in_species
from ..recipes.species_files import write_species


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="receives H.upf, H.orb, O.upf and O.orb")


def run(arguments: argparse.Namespace) -> int:
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for atomic_number in ELEMENTS:
        write_species(
            arguments.folder, built_in_species(atomic_number, Needs.ORBITALS | Needs.PSEUDOPOTENTIAL)
        )
    return 0
