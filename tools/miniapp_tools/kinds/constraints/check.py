"""The check of LINCS. Every copy of the box has the answers of one, shifted."""

from collections import defaultdict

import numpy as np

from ...model import BondedStep, Floats, Integers
from ..audit import Audit, CannotCheckError
from . import reference as lincs
from .tolerances import tolerances

MOST_ATOMS, SAMPLED_ATOMS = 2**22, 2**16
LENGTH_ROUNDING = 1e-6  # A straight triangle's lengths may have been stored in single precision.


def triangles_close(pairs: Integers, lengths: Floats) -> bool:
    """No side of a triangle of constraints may be longer than the other two together."""
    bonds: dict[int, dict[int, float]] = defaultdict(dict)
    for (i, j), length in zip(pairs.tolist(), lengths.tolist(), strict=True):
        bonds[i][j] = bonds[j][i] = length
    return all(
        bonds[i][j] <= (1 + LENGTH_ROUNDING) * (bonds[i][k] + bonds[j][k])
        for i, j in pairs.tolist()
        for k in bonds[i].keys() & bonds[j].keys()
    )


def load_step(audit: Audit) -> BondedStep:
    group = audit.input
    masses, pairs = group.array("masses", (None,)), group.integers("constraint_pairs", (None, 2))
    group.require((masses > 0).all(), "masses", "must be positive")
    group.require(((pairs >= 0) & (pairs < len(masses))).all(), "constraint_pairs", "names no atom")
    lengths = group.array("constraint_lengths", (len(pairs),))
    group.require(triangles_close(pairs, lengths), "constraint_lengths", "three cannot form a triangle")
    vectors, dt = (len(masses), 3), float(group.array("dt", ()))
    group.require(dt > 0, "dt", "must be positive")
    given = audit.given({"v_unconstrained": vectors, "box": (3, 3)})
    return BondedStep(
        group.array("x_before", vectors),
        group.array("x_unconstrained", vectors),
        given.get("v_unconstrained", np.zeros(vectors)),
        masses,
        pairs,
        lengths,
        given.get("box", np.zeros((3, 3))),
        dt,
    )


def wrapping_jumps(step: BondedStep) -> Floats:
    """Gives the box vectors by which the step put each atom back into the box."""
    _, times = lincs.nearest_images(step.x_unconstrained - step.x_before, step.box)
    return times @ step.box


def largest_bond_error(step: BondedStep, copies: list[int], x: Floats) -> float:
    """Of positions [a, b, c, atom, 3], in which a bond that leaves one copy ends in the next."""
    first, second = step.constraint_pairs.T
    _, crossings = lincs.nearest_images(step.x_before[first] - step.x_before[second], step.box)
    largest = 0.0
    for crossing in np.unique(crossings, axis=0):
        own = (crossings == crossing).all(axis=1)
        d = x[..., first[own], :] - np.roll(x[..., second[own], :], -crossing, axis=(0, 1, 2))
        d, _ = lincs.nearest_images(d.reshape(-1, 3), np.array(copies)[:, None] * step.box)
        lengths = np.linalg.norm(d, axis=1).reshape(-1, own.sum())
        largest = max(largest, np.abs(lengths / step.constraint_lengths[own] - 1).max())
    return largest


def written_copies(audit: Audit, atoms: int) -> Integers:
    """The results of a large problem hold evenly spaced copies only."""
    count = audit.copy_count
    if count * atoms >= 2**30:
        raise CannotCheckError("the results claim 2^30 atoms or more")
    if count == 1 or count * atoms <= MOST_ATOMS or "problem_hash" not in audit.results.attributes():
        return np.arange(count)
    sampled = min(count, max(2, SAMPLED_ATOMS // atoms))
    copies = np.arange(sampled) * (count - 1) // (sampled - 1)
    audit.compare("sampled_copies", copies, 0, against="their definition")
    audit.notes.append(f"the results hold the atoms of {sampled} of the {count} copies")
    return copies


def check(audit: Audit) -> None:
    group, step, count = audit.input, load_step(audit), audit.copy_count
    order, iterations = group.whole_number("expansion_order", 4), group.whole_number("iterations", 1)
    group.require(
        0 <= order <= 1000 and 0 <= iterations <= 1000, "", "order and iterations go from 0 to 1000"
    )
    one, written = lincs.answers(step, order, iterations), written_copies(audit, len(step.masses))
    shifts = (np.transpose(np.unravel_index(written, audit.copies)) @ step.box)[:, None]

    def compare(name: str, expected: Floats, allowed: float) -> None:
        every_copy = np.broadcast_to(expected, (len(written), *step.x_before.shape))
        audit.compare(name, every_copy.reshape(-1, 3), allowed, relative=False)

    allowed = tolerances(audit, step, np.abs(one["virial"]).max())
    x = audit.result("x_constrained", (len(written) * len(step.masses), 3)).reshape(len(written), -1, 3)
    # An atom that the step wrapped may be given beside its start, or where the step left it.
    jumps = wrapping_jumps(step)
    unwrapped = one["x_constrained"] - jumps
    as_left = ((x[0] - unwrapped) * jumps).sum() > (jumps**2).sum() / 2
    compare("x_constrained", (one["x_constrained"] if as_left else unwrapped) + shifts, allowed.position)

    if len(written) == count:
        error = largest_bond_error(step, audit.copies, (x - as_left * jumps).reshape(*audit.copies, -1, 3))
        audit.compare(
            "max_bond_error", error, allowed.measured_bond_error, relative=False, against="x_constrained"
        )
    else:
        error = largest_bond_error(step, [1, 1, 1], unwrapped[None, None, None])
        audit.compare("max_bond_error", error, allowed.bond_error, relative=False)
    if group.whole_number("virial", 1):
        audit.compare("virial", count * one["virial"], count * allowed.virial, relative=False)
    if "v_unconstrained" in group.members():
        compare("v_constrained", one["v_constrained"], allowed.velocity)
        if audit.expects("v_projected", "velocity_projection"):
            compare("v_projected", lincs.projected_velocities(step, order), allowed.projected_velocity)
