"""Grid integration with dense matrices over all the orbitals."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...model import Answers, Floats, Integers, System
from .. import seeded
from ..orbitals import grid_points, images, radial_spline, shell, superposed_potential

POINTS_AT_A_TIME = 16384


@dataclass
class Piece:
    """One radial function of one periodic image, at the points that it reaches."""

    atom: int
    rows: slice
    near: Integers
    d: Floats
    parts: list[Floats]

    def magnitudes(self) -> "Piece":
        return replace(self, d=np.abs(self.d), parts=[np.abs(part) for part in self.parts])


def pieces(system: System, points: Floats, order: int, margin: float = 0) -> Iterator[Piece]:
    first = 0
    for atom, (species, position) in enumerate(system.atoms):
        reached = list(images(system.cell, position, species.radii[-1] + margin, points))
        for l, values in zip(species.angular_momenta, species.orbitals, strict=True):
            spline, rows = radial_spline(values, species.spacing, l), slice(first, first + 2 * l + 1)
            yield from (Piece(atom, rows, near, d, shell(spline, l, d, order)) for near, d in reached)
            first = rows.stop


@dataclass
class Integrals:
    """Of one term of the energy: <V rho>, or <W t>."""

    matrix: Floats
    field: Floats
    forces: Floats
    virial: Floats


def integrate(
    system: System,
    grid: list[int],
    d: Floats,
    potential: Floats,
    order: int,
    magnitudes: bool = False,
    margin: float = 0,
) -> Integrals:
    """The term in the orbitals' values for order 0, or in their gradients for order 1."""
    if magnitudes:
        d, potential = np.abs(d), np.abs(potential)
    points = grid_points(system.cell, grid)
    weights = potential.ravel() * system.volume / len(points)
    total = Integrals(
        np.zeros_like(d), np.zeros(len(points)), np.zeros_like(system.positions), np.zeros((3, 3))
    )
    for first in range(0, len(points), POINTS_AT_A_TIME):
        chunk = slice(first, first + POINTS_AT_A_TIME)
        present = [
            one.magnitudes() if magnitudes else one
            for one in pieces(system, points[chunk], order + 1, margin)
        ]
        p = np.zeros((3**order, len(d), len(points[chunk])))
        for piece in present:
            p[:, piece.rows, piece.near] += piece.parts[order]
        q = d @ p
        total.matrix += ((p * weights[chunk]) @ p.transpose(0, 2, 1)).sum(axis=0)
        total.field[chunk] = (p * q).sum(axis=(0, 1))
        q *= 2 * weights[chunk]
        for piece in present:
            here = q[:, piece.rows, piece.near]
            g = np.einsum("cmp,acmp->ap", here, piece.parts[order + 1].reshape(3, *here.shape))
            total.forces[piece.atom] += g.sum(axis=1)
            total.virial += g @ piece.d
    return total


def answers(
    system: System,
    grid: list[int],
    seed: int = 1,
    meta_gga: bool = False,
    given: dict[str, Floats] | None = None,
    magnitudes: bool = False,
    margin: float = 0,
) -> Answers:
    """`given` holds any arrays that the input supplies.

    With `magnitudes` every term of an integral counts as positive, which gives the size of the terms.
    The orbitals reach `margin` bohr beyond their cutoffs.
    """
    given = given or {}
    v = given["potential"] if "potential" in given else superposed_potential(system, grid)
    d = given.get("density_matrix", seeded.density_matrix(seed, system.orbital_count))
    d = np.triu(d) + np.triu(d, 1).T

    def stress(virial: Floats) -> Floats:
        return -(np.triu(virial) + np.triu(virial, 1).T) / system.volume

    plain = integrate(system, grid, d, v, 0, magnitudes, margin)
    result = {
        "electrons": np.array(plain.field.mean() * system.volume),
        "energy": np.array((plain.field * (np.abs(v) if magnitudes else v).ravel()).mean() * system.volume),
        "density_projections": seeded.projections(seed, plain.field),
        "matrix_projections": seeded.matrix_projections(seed, plain.matrix),
        "forces": plain.forces,
        "stress": stress(plain.virial),
    }
    if meta_gga:
        w = given.get("meta_gga_potential", 0.1 * v**2 / (1 + v**2))
        meta = integrate(system, grid, d, w, 1, magnitudes, margin)
        result |= {
            "kinetic_density_projections": seeded.projections(seed, meta.field),
            "meta_gga_matrix_projections": seeded.matrix_projections(seed, plain.matrix + meta.matrix),
            "meta_gga_forces": plain.forces + meta.forces,
            "meta_gga_stress": stress(plain.virial + meta.virial),
        }
    return result
