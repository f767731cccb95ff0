"""The sections of a topology, and the order in which grompp accepts them."""

from collections.abc import Iterable, Iterator

from ...model import InputError

FORCE_FIELD = {
    *("defaults", "atomtypes", "bondtypes", "constrainttypes", "pairtypes", "angletypes", "dihedraltypes"),
    *("nonbond_params", "implicit_genborn_params", "implicit_surface_params", "cmaptypes"),
}
VIRTUAL_SITES = {f"virtual_sites{count}" for count in "1234n"}
OF_A_MOLECULE = {
    *("atoms", "bonds", "constraints", "settles", "exclusions", "pairs", "pairs_nb", "angles", "dihedrals"),
    *("cmap", "polarization", "water_polarization", "thole_polarization", "position_restraints"),
    *("angle_restraints", "angle_restraints_z", "distance_restraints", "orientation_restraints"),
    *("dihedral_restraints", *VIRTUAL_SITES),
}
OF_THE_SYSTEM = {"moleculetype", "system", "molecules", "intermolecular_interactions"}


def spelling(name: str) -> str:
    """grompp ignores letter case, hyphens and underscores, and still knows virtual sites as dummies."""
    return name.strip().lower().replace("-", "").replace("_", "").replace("dummies", "virtualsites")


SECTIONS = {spelling(name): name for name in FORCE_FIELD | OF_A_MOLECULE | OF_THE_SYSTEM}


def in_sections(lines: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str, list[str]]]:
    """Gives the place, the section and the words of each line. Text before the first section is a banner."""
    section, in_molecules = "", False
    for place, line in lines:
        if not line.startswith("["):
            if section:
                yield place, section, line.split()
            continue
        name = line[1:].partition("]")[0].strip()
        if spelling(name) not in SECTIONS:
            raise InputError(f"{place}: [ {name} ] is no section of a topology")
        section = SECTIONS[spelling(name)]
        if section in FORCE_FIELD and in_molecules:
            raise InputError(f"{place}: [ {name} ] must come before the first [ moleculetype ]")
        if section in OF_A_MOLECULE and not in_molecules:
            raise InputError(f"{place}: [ {name} ] must come after a [ moleculetype ]")
        in_molecules = in_molecules or section == "moleculetype"
        if section == "intermolecular_interactions":
            yield place, section, []
