"""Grid integration with dense matrices over all the orbitals."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...model import Answers, Floats, Integers, System
from .. import seeded
from ..orbitals import grid_points, images_with_cells, radial_spline, shell, superposed_potential
from ..seeded import HOME, LatticeVector
from .blocks import Blocks, Rows, density_blocks

POINTS_AT_A_TIME = 16384
POINTS_AT_A_TIME_IN_MULTI_K = 2048  # Each image then has rows of its own.


@dataclass
class Piece:
    """One radial function of one periodic image, at the points that it reaches."""

    atom: int
    rows: slice
    near: Integers
    d: Floats
    parts: list[Floats]
    cell: LatticeVector = HOME

    def magnitudes(self) -> "Piece":
        return replace(self, d=np.abs(self.d), parts=[np.abs(part) for part in self.parts])


def pieces(system: System, points: Floats, order: int, margin: float = 0) -> Iterator[Piece]:
    first = 0
    for atom, (species, position) in enumerate(system.atoms):
        reached = list(images_with_cells(system.cell, position, species.radii[-1] + margin, points))
        for l, values in zip(species.angular_momenta, species.orbitals, strict=True):
            spline, rows = radial_spline(values, species.spacing, l), slice(first, first + 2 * l + 1)
            yield from (
                Piece(atom, rows, near, d, shell(spline, l, d, order), cell) for cell, near, d in reached
            )
            first = rows.stop


@dataclass
class Integrals:
    """Of one term of the energy: <V rho>, or <W t>."""

    matrix: Floats
    field: Floats
    forces: Floats
    virial: Floats
    blocks: dict[LatticeVector, Floats] = dataclasses.field(default_factory=dict)  # The matrix is their sum.

    def matrix_projections(self, seed: int) -> Floats:
        return sum(
            (seeded.matrix_projections(seed, block, r) for r, block in self.blocks.items()),
            np.zeros(seeded.PROJECTIONS),
        )


def integrate(
    system: System,
    grid: list[int],
    d: Floats | Blocks,
    potential: Floats,
    order: int,
    magnitudes: bool = False,
    margin: float = 0,
) -> Integrals:
    """The term in the orbitals' values for order 0, or in their gradients for order 1.

    It is at the Gamma point if `d` is one matrix.
    """
    multi_k, empty = callable(d), np.zeros((system.orbital_count,) * 2)
    if magnitudes:
        potential = np.abs(potential)
    points = grid_points(system.cell, grid)
    weights = potential.ravel() * system.volume / len(points)
    total = Integrals(
        empty.copy(),
        np.zeros(len(points)),
        np.zeros_like(system.positions),
        np.zeros((3, 3)),
        defaultdict(empty.copy),
    )
    step = POINTS_AT_A_TIME_IN_MULTI_K if multi_k else POINTS_AT_A_TIME
    for first in range(0, len(points), step):
        chunk = slice(first, first + step)
        present = [
            one.magnitudes() if magnitudes else one
            for one in pieces(system, points[chunk], order + 1, margin)
        ]
        if not multi_k:
            present = [replace(one, cell=HOME) for one in present]
        rows = Rows((one.cell, one.rows) for one in present)
        p = np.zeros((3**order, rows.count, len(points[chunk])))
        for piece in present:
            p[:, rows.of(piece.cell, piece.rows), piece.near] += piece.parts[order]
        h = ((p * weights[chunk]) @ p.transpose(0, 2, 1)).sum(axis=0)
        dense = np.zeros_like(h)
        for r, orbitals, place in rows.blocks():
            dense[place] = (d(r) if callable(d) else d)[orbitals]
            total.blocks[r][orbitals] += h[place]
        q = (np.abs(dense) if magnitudes else dense) @ p
        total.field[chunk] = (p * q).sum(axis=(0, 1))
        q *= 2 * weights[chunk]
        for piece in present:
            here = q[:, rows.of(piece.cell, piece.rows), piece.near]
            g = np.einsum("cmp,acmp->ap", here, piece.parts[order + 1].reshape(3, *here.shape))
            total.forces[piece.atom] += g.sum(axis=1)
            total.virial += g @ piece.d
    total.matrix = sum(total.blocks.values(), empty)
    return total


def answers(
    system: System,
    grid: list[int],
    seed: int = 1,
    meta_gga: bool = False,
    given: dict[str, Floats] | None = None,
    magnitudes: bool = False,
    margin: float = 0,
    multi_k: bool = False,
) -> Answers:
    """`given` holds any arrays that the input supplies.

    With `magnitudes` every term of an integral counts as positive, which gives the size of the terms.
    The orbitals reach `margin` bohr beyond their cutoffs.
    """
    given = given or {}
    v = given["potential"] if "potential" in given else superposed_potential(system, grid)
    blocks = density_blocks(system.orbital_count, seed, given)
    d = blocks if multi_k else blocks(HOME)

    def stress(virial: Floats) -> Floats:
        return -(np.triu(virial) + np.triu(virial, 1).T) / system.volume

    plain = integrate(system, grid, d, v, 0, magnitudes, margin)
    result = {
        "electrons": np.array(plain.field.mean() * system.volume),
        "energy": np.array((plain.field * (np.abs(v) if magnitudes else v).ravel()).mean() * system.volume),
        "density_projections": seeded.projections(seed, plain.field),
        "matrix_projections": plain.matrix_projections(seed),
        "forces": plain.forces,
        "stress": stress(plain.virial),
    }
    if meta_gga:
        w = given.get("meta_gga_potential", 0.1 * v**2 / (1 + v**2))
        meta = integrate(system, grid, d, w, 1, magnitudes, margin)
        result |= {
            "kinetic_density_projections": seeded.projections(seed, meta.field),
            "meta_gga_matrix_projections": result["matrix_projections"] + meta.matrix_projections(seed),
            "meta_gga_forces": plain.forces + meta.forces,
            "meta_gga_stress": stress(plain.virial + meta.virial),
        }
    return result
