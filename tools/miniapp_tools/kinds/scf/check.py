"""Self-consistent results, against the answers that another code left in the input."""

import numpy as np

from ...model import Floats
from ...storage.group import Shape
from ..audit import Audit, CannotCheckError

# The tolerances are in Hartree atomic units. That of the energy is for each molecule of water.
ENERGY_TOLERANCE, EIGENVALUE_TOLERANCE, FORCE_TOLERANCE, STRESS_TOLERANCE = 2e-6, 1e-5, 1e-5, 1e-7
ATOMS_PER_MOLECULE = 3


def energy_tolerance(atoms: int) -> float:
    return ENERGY_TOLERANCE * max(1, atoms / ATOMS_PER_MOLECULE)


def atom_count(audit: Audit) -> int:
    return audit.copy_count * len(audit.input.integers("atomic_numbers", (None,)))


def compare_with_stored(audit: Audit, name: str, shape: Shape, tolerance: float) -> Floats:
    expected = audit.stored(name, shape) if audit.as_in_file else None
    if expected is None:
        raise CannotCheckError(f"NumPy solves no SCF, and the input stores no {name} for this replication")
    source = audit.input.group("expected").source(name)
    audit.compare(name, expected, tolerance, relative=False, against=f"{source}, stored")
    return audit.result(name, np.shape(expected))


def check(audit: Audit) -> None:
    atoms = atom_count(audit)
    compare_with_stored(audit, "energy", (), energy_tolerance(atoms))
    compare_with_stored(audit, "eigenvalues", (None,), EIGENVALUE_TOLERANCE)
    compare_with_stored(audit, "forces", (atoms, 3), FORCE_TOLERANCE)
    compare_with_stored(audit, "stress", (3, 3), STRESS_TOLERANCE)
