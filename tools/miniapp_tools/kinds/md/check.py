"""A trajectory, against the one that another code's forces gave."""

import numpy as np

from ..audit import Audit
from ..scf.check import atom_count, compare_with_stored, energy_tolerance

POSITION_TOLERANCE = 1e-5  # The unit is the bohr.
BOND_TOLERANCE = 1e-6  # A bond may miss its length by this fraction.
# These results follow from others in the same file, or from the input, so they differ by little.
DRIFT_TOLERANCE, CELL_TOLERANCE, BOND_ERROR_TOLERANCE = 1e-12, 1e-14, 1e-8


def check(audit: Audit) -> None:
    atoms, steps = atom_count(audit), audit.input.whole_number("steps")
    initial = compare_with_stored(audit, "initial_energy", (), energy_tolerance(atoms))
    energies = compare_with_stored(audit, "total_energy", (steps,), energy_tolerance(atoms))
    frames = compare_with_stored(audit, "trajectory", (steps + 1, atoms, 3), POSITION_TOLERANCE)
    audit.compare("energy_drift", np.abs(energies - initial).max(), DRIFT_TOLERANCE, relative=False)

    cell = audit.input.array("cell", (3, 3))
    numbers = audit.input.integers("atomic_numbers", (None,))
    audit.compare("cell", np.array(audit.copies)[:, None] * cell, CELL_TOLERANCE, against="the input")
    audit.compare("atomic_numbers", np.tile(numbers, audit.copy_count), 0, against="the input")

    # The copies move alike, so each bond can be measured within its own, by the nearest image.
    lengths = audit.input.array("constraint_lengths", (None,))
    first, second = audit.input.integers("constraint_pairs", (len(lengths), 2)).T
    copies = frames[1:].reshape(steps, -1, len(numbers), 3)
    bonds = copies[:, :, first] - copies[:, :, second]
    bonds -= np.rint(bonds @ np.linalg.inv(cell)) @ cell
    errors = np.abs(np.linalg.norm(bonds, axis=-1) / lengths - 1).max(axis=(1, 2), initial=0)
    audit.compare("max_bond_error", errors, BOND_ERROR_TOLERANCE, relative=False)
    audit.record("trajectory", "the bonds' lengths", errors.max(), BOND_TOLERANCE)
