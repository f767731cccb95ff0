"""LINCS with sparse matrices."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ...model import Answers, BondedStep, Floats, Integers


def nearest_images(d: Floats, box: Floats) -> tuple[Floats, Integers]:
    """The shortened displacements, and how many of each box vector were taken off."""
    times = np.zeros(d.shape, dtype=np.int64)
    for k in (2, 1, 0):
        if box[k, k] != 0:
            times[:, k] = np.rint(d[:, k] / box[k, k])
            d = d - np.outer(times[:, k], box[k])
    return d, times


class Lincs:
    def __init__(self, step: BondedStep, order: int) -> None:
        self.step, self.order = step, order
        count, pairs = len(step.constraint_pairs), step.constraint_pairs
        signs = (np.tile([1.0, -1.0], count), (np.repeat(np.arange(count), 2), pairs.ravel()))
        self.incidence = sparse.csr_array(signs, shape=(count, len(step.masses)))
        bonds = self.bonds(step.x_before)
        self.directions = bonds / np.linalg.norm(bonds, axis=1, keepdims=True)
        self.scale = 1 / np.sqrt((1 / step.masses[pairs]).sum(axis=1))

        shared = (self.incidence @ sparse.diags_array(1 / step.masses) @ self.incidence.T).tocoo()
        c, e = shared.row, shared.col
        cosines = (self.directions[c] * self.directions[e]).sum(axis=1)
        values = -shared.data * self.scale[c] * self.scale[e] * cosines * (c != e)
        bonded = {frozenset(pair) for pair in pairs.tolist()}
        closed = [
            frozenset(a) ^ frozenset(b) in bonded
            for a, b in zip(pairs[c].tolist(), pairs[e].tolist(), strict=True)
        ]
        self.matrix = sparse.csr_array((values, (c, e)), shape=shared.shape)
        self.triangles = sparse.csr_array((values * closed, (c, e)), shape=shared.shape)

    def bonds(self, x: Floats) -> Floats:
        return nearest_images(self.incidence @ x, self.step.box)[0]

    def solve(self, excess: Floats) -> Floats:
        total = term = self.scale * excess
        for matrix in self.order * [self.matrix] + self.order * [self.triangles]:
            term = matrix @ term
            total = total + term
        return np.asarray(self.scale * total)

    def moves(self, multipliers: Floats) -> Floats:
        return np.asarray(
            -(self.incidence.T @ (multipliers[:, None] * self.directions)) / self.step.masses[:, None]
        )

    def project(self, v: Floats) -> Floats:
        return v + self.moves(self.solve((self.directions * (self.incidence @ v)).sum(axis=1)))


def projected_velocities(step: BondedStep, order: int) -> Floats:
    """Without their parts along the unconstrained bonds."""
    return Lincs(replace(step, x_before=step.x_unconstrained), order).project(step.v_unconstrained)


def answers(step: BondedStep, order: int, iterations: int) -> Answers:
    lincs, x, d = Lincs(step, order), step.x_unconstrained, step.constraint_lengths
    total = lincs.solve((lincs.directions * lincs.bonds(x)).sum(axis=1) - d)
    for _ in range(iterations):
        squares = (lincs.bonds(x + lincs.moves(total)) ** 2).sum(axis=1)
        total = total + lincs.solve(d - np.sqrt(np.maximum(0, 2 * d**2 - squares)))
    return {
        "x_constrained": x + lincs.moves(total),
        "v_constrained": step.v_unconstrained + lincs.moves(total) / step.dt,
        "virial": (lincs.directions.T * (d * total)) @ lincs.directions / (2 * step.dt**2),
    }
