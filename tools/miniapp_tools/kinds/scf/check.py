"""Self-consistent results, against the buyer's own run, or another code's stored answers."""

import numpy as np

from ...model import Floats
from ...storage.group import Shape
from ..audit import Audit, CannotCheckError

# The tolerances are in Hartree atomic units. That of the energy is for each molecule of water.
ENERGY_TOLERANCE, EIGENVALUE_TOLERANCE, FORCE_TOLERANCE, STRESS_TOLERANCE = 2e-6, 1e-5, 1e-5, 1e-7
ATOMS_PER_MOLECULE = 3
# Plane waves' answers scatter round the bulk's, by up to this many times those tolerances.
ENERGY_SCATTER, SCATTER = 500, 200
# Two runs of this program that converge to the usual residual are so many times closer than two codes are.
ENERGY_CLOSENESS, CLOSENESS, USUAL_RESIDUAL = 1000, 10, 1e-8


def energy_tolerance(atoms: int) -> float:
    return ENERGY_TOLERANCE * max(1, atoms / ATOMS_PER_MOLECULE)


def atom_count(audit: Audit) -> int:
    return audit.copy_count * len(audit.input.integers("atomic_numbers", (None,)))


def compare_with_stored(audit: Audit, name: str, shape: Shape, tolerance: float) -> Floats:
    """The buyer's own run takes the place of the stored answer, if there is one."""
    if audit.reference:
        looser = max(1, audit.input.number("tolerance", USUAL_RESIDUAL) / USUAL_RESIDUAL)
        closeness = (ENERGY_CLOSENESS if name in ("energy", "initial_energy") else CLOSENESS) / looser
        return audit.compare_with_reference(name, shape, tolerance / max(closeness, 1))
    expected = audit.stored(name, shape) if audit.as_in_file else None
    if expected is None:
        raise CannotCheckError(
            f"NumPy solves no SCF, and the input stores no {name} for this replication: give --reference"
        )
    source = audit.input.group("expected").source(name)
    audit.compare(name, expected, tolerance, relative=False, against=f"{source}, stored")
    return audit.result(name, np.shape(expected))


def compare_with_bulk(audit: Audit) -> None:
    """The bulk's answers are those of one replica in an endless crystal."""
    bulk, atoms = audit.input.group("expected"), atom_count(audit) // audit.copy_count
    energy_scatter, scatter = (ENERGY_SCATTER, SCATTER) if audit.input.text("kind") == "pw_scf" else (1, 1)
    against = f"{bulk.source('bulk_energy')}, stored for the bulk"
    for name, expected, tolerance in [
        (
            "energy",
            audit.copy_count * bulk.array("bulk_energy", ()),
            energy_scatter * audit.copy_count * energy_tolerance(atoms),
        ),
        (
            "forces",
            np.tile(bulk.array("bulk_forces", (atoms, 3)), (audit.copy_count, 1)),
            scatter * FORCE_TOLERANCE,
        ),
        ("stress", bulk.array("bulk_stress", (3, 3)), scatter * STRESS_TOLERANCE),
    ]:
        audit.compare(name, expected, tolerance, relative=False, against=against)
    error = abs(audit.result("eigenvalues", (None,)).mean() - bulk.array("bulk_mean_eigenvalue", ()))
    audit.record("eigenvalues", f"their mean in {against}", float(error), scatter * EIGENVALUE_TOLERANCE)


def check(audit: Audit) -> None:
    exact = audit.reference or (audit.as_in_file and audit.stored("energy", ()) is not None)
    if not exact and audit.stored("bulk_energy", ()) is not None:
        compare_with_bulk(audit)
        return
    atoms = atom_count(audit)
    compare_with_stored(audit, "energy", (), energy_tolerance(atoms))
    compare_with_stored(audit, "eigenvalues", (None,), EIGENVALUE_TOLERANCE)
    compare_with_stored(audit, "forces", (atoms, 3), FORCE_TOLERANCE)
    compare_with_stored(audit, "stress", (3, 3), STRESS_TOLERANCE)
