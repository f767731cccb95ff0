"""Orbitals and their derivatives at arbitrary points."""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import sph_harm_y

from ..model import Floats, Integers, System
from .seeded import LatticeVector


def radial_spline(values: Floats, spacing: float, l: int) -> CubicSpline:
    """The spline of R(r) / r^l that docs/input.md defines."""
    r = spacing * np.arange(len(values))
    y = values.copy()
    if l > 0:
        y[1:] /= r[1:] ** l
        y[0] = (4 * y[1] - y[2]) / 3
    return CubicSpline(r, y, bc_type=("clamped", "natural"))


def monomials(d: Floats, powers: Integers) -> Floats:
    rows = [np.ones_like(d.T)]
    for _ in range(powers.max()):
        rows.append(rows[-1] * d.T)
    table = np.array(rows)
    return np.asarray(table[powers[:, 0], 0] * table[powers[:, 1], 1] * table[powers[:, 2], 2])


@cache
def harmonic_polynomials(l: int) -> tuple[Integers, Floats]:
    """The real solid harmonics as coefficients of monomials, fitted to SciPy's complex harmonics."""
    points = np.random.RandomState(0).normal(size=(100, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    rows = []
    for m in range(l + 1):
        y = sph_harm_y(l, m, np.arccos(points[:, 2]), np.arctan2(points[:, 1], points[:, 0]))
        rows += [y.real] if m == 0 else [np.sqrt(2) * y.real, np.sqrt(2) * y.imag]
    powers = np.array([p for p in product(range(l + 1), repeat=3) if sum(p) == l])
    return powers, np.linalg.lstsq(monomials(points, powers).T, np.transpose(rows))[0].T


def solid_harmonics(l: int, d: Floats, *axes: int) -> Floats:
    """[m, point], differentiated along the given axes."""
    powers, coefficients = harmonic_polynomials(l)
    for axis in axes:
        coefficients = coefficients * powers[:, axis]
        powers = np.maximum(powers - np.eye(3, dtype=np.int64)[axis], 0)
    return coefficients @ monomials(d, powers)


def shell(spline: CubicSpline, l: int, d: Floats, order: int) -> list[Floats]:
    """Values [m, point], gradients [a, m, point] and Hessians [a, b, m, point], up to the order."""
    r = np.maximum(np.linalg.norm(d, axis=1), 1e-30)
    g, s = spline(r), solid_harmonics(l, d)
    parts = [g * s]
    if order >= 1:
        u = (d.T / r)[:, None]
        dg, ds = spline(r, 1) * u, np.array([solid_harmonics(l, d, a) for a in range(3)])
        parts.append(dg * s + g * ds)
    if order >= 2:
        uu = u[:, None] * u
        ddg = spline(r, 2) * uu + spline(r, 1) / r * (np.eye(3)[:, :, None, None] - uu)
        dds = np.array([[solid_harmonics(l, d, a, b) for b in range(3)] for a in range(3)])
        parts.append(ddg * s + dg[:, None] * ds + ds[:, None] * dg + g * dds)
    return parts


def images(cell: Floats, centre: Floats, radius: float, points: Floats) -> Iterator[tuple[Integers, Floats]]:
    """For each periodic image of the centre: the points within the radius, and their displacements."""
    return ((near, d) for _, near, d in images_with_cells(cell, centre, radius, points))


def images_with_cells(
    cell: Floats, centre: Floats, radius: float, points: Floats
) -> Iterator[tuple[LatticeVector, Integers, Floats]]:
    inverse = np.linalg.inv(cell)
    fractions, reach = (points - centre) @ inverse, radius * np.linalg.norm(inverse, axis=0)
    low, high = np.ceil(fractions.min(axis=0) - reach), np.floor(fractions.max(axis=0) + reach)
    for shift in product(*(range(int(a), int(b) + 1) for a, b in zip(low, high, strict=True))):
        d = points - (centre + np.array(shift) @ cell)
        near = np.flatnonzero(np.einsum("pa,pa->p", d, d) < radius**2)
        if near.size:
            yield shift, near, d[near]


def grid_points(cell: Floats, grid: list[int]) -> Floats:
    return np.asarray((np.indices(grid).reshape(3, -1).T / grid) @ cell)


def superposed_potential(system: System, grid: list[int]) -> Floats:
    points = grid_points(system.cell, grid)
    potential = np.zeros(len(points))
    for species, position in system.atoms:
        spline = radial_spline(species.neutral_atom_potential, species.spacing, 0)
        for near, d in images(system.cell, position, spline.x[-1], points):
            potential[near] += spline(np.linalg.norm(d, axis=1))
    return potential.reshape(grid)
