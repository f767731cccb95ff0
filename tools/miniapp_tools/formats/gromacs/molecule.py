"""One [ moleculetype ], as far as constraints need it."""

from dataclasses import dataclass, field

from ...model import InputError


@dataclass
class Molecule:
    names: list[str] = field(default_factory=list)
    bond_types: list[str] = field(default_factory=list)
    masses: list[float] = field(default_factory=list)
    constraints: list[tuple[int, int, float]] = field(default_factory=list)
    # Each virtual site maps to the atoms that fix its distance from them.
    sites: dict[int, set[int]] = field(default_factory=dict)
    shells: set[int] = field(default_factory=set)
    # These matter only if the system holds the molecule, since a force field defines many that it does not.
    faults: list[str] = field(default_factory=list)
    place: str = ""

    def index(self, number: int | str) -> int:
        if not 1 <= int(number) <= len(self.names):
            raise ValueError(f"the molecule has no atom {number}")
        return int(number) - 1

    def describe(self, atom: int) -> str:
        return f"atom {atom + 1} ({self.names[atom]})"

    def validate(self) -> None:
        for fault in self.faults:
            raise InputError(fault)
        if not self.names:
            raise InputError(f"{self.place}: the molecule has no [ atoms ]")
        for atom, mass in enumerate(self.masses):
            if atom in self.sites and mass != 0:
                raise InputError(f"{self.place}: {self.describe(atom)} is a virtual site, but has a mass")
            if mass < 0 or (mass == 0 and atom not in self.sites and atom not in self.shells):
                raise InputError(f"{self.place}: {self.describe(atom)} needs a positive mass")

    def fixed_by_construction(self, i: int, j: int) -> bool:
        first, second = self.sites.get(i, set()), self.sites.get(j, set())
        return j in first or i in second or (bool(first) and first == second)

    def constraints_between_masses(self) -> list[tuple[int, int, float]]:
        """As grompp does, this drops the bonds whose lengths a virtual site's construction already fixes."""
        kept = [(i, j, length) for i, j, length in self.constraints if not self.fixed_by_construction(i, j)]
        for i, j, _ in kept:
            if not (self.masses[i] and self.masses[j]):
                raise InputError(
                    f"{self.place}: {self.describe(i)} and {self.describe(j)} cannot be constrained, "
                    "because one is a virtual site or a massless shell"
                )
        return kept
