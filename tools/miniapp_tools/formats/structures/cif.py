"""Crystals in the Crystallographic Information Framework, read by gemmi and expanded to the whole cell."""

from pathlib import Path

import ase
import gemmi
import numpy as np
from ase.neighborlist import neighbor_list

from ...model import Floats
from ..tidy import tidy
from .elements import labelled_element, stated_element
from .occupancy import require_full

SAME_SITE = 0.1  # Images of an element that lie nearer than this, in Angstrom, differ only by rounding.


def symmetry_operations(crystal: gemmi.SmallStructure) -> list[gemmi.Op]:
    if crystal.symops:
        return [gemmi.Op(triplet) for triplet in crystal.symops]
    name = (crystal.spacegroup_hall or crystal.spacegroup_hm).strip()
    if not name and not crystal.spacegroup_number:
        return [gemmi.Op()]
    crystal.determine_and_set_spacegroup("H1" if name else "N")
    group = crystal.spacegroup
    if not group:
        raise ValueError(f"its space group '{name}' is unknown; list its symmetry operations")
    if group.ext in ("1", "2") and not crystal.spacegroup_hall and ":" not in name:
        raise ValueError(f"its space group {group.hm} has two origins; end its name with :1 or :2")
    return list(group.operations())


def site_column(block: gemmi.cif.Block, name: str) -> list[str]:
    return list(block.find_values(f"_atom_site_{name}"))


def site_positions(block: gemmi.cif.Block, prefix: str) -> Floats:
    columns = [site_column(block, f"{prefix}_{axis}") for axis in "xyz"]
    if len(set(map(len, columns))) != 1:
        raise ValueError("its atoms need all of x, y and z")
    return np.array([list(map(gemmi.cif.as_number, column)) for column in columns]).T


def site_elements(block: gemmi.cif.Block) -> list[str]:
    """`tidy` has refused any label whose letter case leaves its element in doubt."""
    labels, symbols = (
        map(gemmi.cif.as_string, site_column(block, name)) for name in ("label", "type_symbol")
    )
    if stated := list(map(stated_element, symbols)):
        return stated
    return list(map(labelled_element, labels))


def cif_structure(path: Path, text: str) -> ase.Atoms:
    """Of several data blocks this takes the last that has atoms."""
    blocks = [
        block
        for block in gemmi.cif.read_string(tidy(text, "cif"))
        if site_column(block, "fract_x") or site_column(block, "Cartn_x")
    ]
    if not blocks:
        raise ValueError("it has no _atom_site_fract_x; a macromolecular CIF needs converting to PDB")
    block = blocks[-1]
    crystal = gemmi.make_small_structure_from_block(block)
    cell = np.array(crystal.cell.orth.mat).T
    if not crystal.cell.is_crystal() or not np.isfinite(cell).all():
        raise ValueError("it has no periodic cell, which takes three lengths and three angles")
    symbols = site_elements(block)
    fractions = site_positions(block, "fract")
    if not len(fractions):
        fractions = site_positions(block, "Cartn") @ np.linalg.inv(cell)
    if len(symbols) != len(fractions) or not np.isfinite(fractions).all():
        raise ValueError("every atom needs a label or a symbol, and a position that is a number")
    for name, occupancy in zip(
        site_column(block, "label") or symbols, site_column(block, "occupancy"), strict=False
    ):
        require_full(name, gemmi.cif.as_number(occupancy, 1 if gemmi.cif.is_null(occupancy) else 0))

    operations = symmetry_operations(crystal)
    images = np.array(
        [operation.apply_to_xyz(site) for site in fractions.tolist() for operation in operations]
    )
    atoms = ase.Atoms(np.repeat(symbols, len(operations)), scaled_positions=images % 1, cell=cell, pbc=True)
    i, j = neighbor_list("ij", atoms, SAME_SITE)
    del atoms[np.unique(j[(i < j) & (atoms.numbers[i] == atoms.numbers[j])])]
    return atoms
