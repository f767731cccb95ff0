"""A system of atoms, as a workload's group holds it."""

from dataclasses import asdict

import h5py
from ase.data import chemical_symbols

from ..model import Species, System
from .group import Group


def write_system(group: h5py.Group, system: System) -> None:
    group["cell"], group["positions"] = system.cell, system.positions
    group["atomic_numbers"] = system.atomic_numbers
    for z, species in system.species.items():
        one = group.create_group(f"species/{chemical_symbols[z]}")
        one.attrs.update(atomic_number=z, source=species.source)
        if species.angular_momenta:
            one.attrs["spacing"] = species.spacing
            one["angular_momenta"] = species.angular_momenta
            one["orbitals"] = species.orbitals
            one["neutral_atom_potential"] = species.neutral_atom_potential
        if species.pseudopotential is not None:
            one.attrs["valence"] = species.valence
            tables = {
                name: table for name, table in asdict(species.pseudopotential).items() if table is not None
            }
            one.create_group("pseudopotential").update(tables)


def load_species(group: Group) -> Species:
    angular_momenta = group.integers("angular_momenta", (None,))
    return Species(
        atomic_number=group.whole_number("atomic_number"),
        valence=group.number("valence", 0.0),
        spacing=group.number("spacing"),
        angular_momenta=angular_momenta.tolist(),
        orbitals=group.array("orbitals", (len(angular_momenta), None)),
        neutral_atom_potential=group.array("neutral_atom_potential", (None,)),
        source=group.text("source", ""),
    )


def load_system(group: Group) -> System:
    tables = group.group("species")
    species = {
        one.atomic_number: one for one in (load_species(tables.group(name)) for name in tables.members())
    }
    numbers = group.integers("atomic_numbers", (None,))
    group.require(set(numbers.tolist()) <= set(species), "atomic_numbers", "has a number that no species has")
    return System(group.array("cell", (3, 3)), group.array("positions", (len(numbers), 3)), numbers, species)
