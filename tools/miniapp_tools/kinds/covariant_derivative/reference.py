"""The covariant derivative in NumPy, one plane of constant z and t at a time."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...model import Answers, Complexes, Floats
from ...su3 import product, with_third_row
from .. import seeded

KERNELS = [*(f"shift_{direction}" for direction in range(8)), "laplacian"]
SOURCE_STREAM, SIGN_STREAM, FIRST_LINK_STREAM = 0, 1, 3
# A link is drawn again unless these bound its first column's squares, so that 8 reals can rebuild it.
LEAST_SQUARE, GREATEST_SQUARE = 0.01, 0.9


def seeded_links(seed: int, first_link: int, wanted: NDArray[np.bool_], attempt: int = 0) -> Complexes:
    """Those that are wanted of the links from `first_link` on."""
    reals = seeded.uniform(seed, FIRST_LINK_STREAM + attempt, 12 * wanted.size, 12 * first_link)
    rows = reals.view(np.complex128).reshape(-1, 2, 3)[wanted]
    first, second = rows[..., 0, :], rows[..., 1, :]
    first /= np.linalg.norm(first, axis=-1, keepdims=True)
    second -= (first.conj() * second).sum(axis=-1, keepdims=True) * first
    second /= np.linalg.norm(second, axis=-1, keepdims=True)
    links = with_third_row(rows)
    column = np.abs(links[..., 0]) ** 2
    again = (column[..., 1:] <= LEAST_SQUARE).any(axis=-1) | (column[..., 1] >= GREATEST_SQUARE)
    if again.any():
        still_wanted = wanted.copy()
        still_wanted[wanted] = again
        links[again] = seeded_links(seed, first_link, still_wanted, attempt + 1)
    return links


class Problem:
    """`cell` is the input's `extents`, and `given` its links, as [t, z, y, x, axis, row, column]."""

    def __init__(
        self,
        cell: Sequence[int],
        given: Complexes | None = None,
        *,
        spins: int = 4,
        antiperiodic: bool = False,
        seed: int = 1,
        copies: Sequence[int] = (1, 1, 1),
        sides: int = 1,
    ) -> None:
        self.cell, self.given, self.spins, self.antiperiodic, self.seed = (
            cell,
            given,
            spins,
            antiperiodic,
            seed,
        )
        self.extents = [int(length * count) for length, count in zip(cell, [*copies, 1], strict=True)]
        self.sides = sides
        self.sites = math.prod(self.extents)
        self.links = lru_cache(maxsize=2 * self.extents[2] + 4)(self._links)

    def _links(self, z: int, t: int) -> Complexes:
        """As [axis, y, x, row, column]."""
        z, t = z % self.cell[2], t % self.cell[3]
        if self.given is None:
            first, count = plane_sites(self.cell, z, t)
            links = seeded_links(self.seed, 4 * first, np.full(4 * count, True))
            links = links.reshape(self.cell[1], self.cell[0], 4, 3, 3)
        else:
            links = self.given[t, z]
        copies = self.extents[1] // self.cell[1], self.extents[0] // self.cell[0]
        return np.tile(np.moveaxis(links, 2, 0), (1, *copies, 1, 1))

    def source(self, z: int, t: int, side: int = 0) -> Complexes:
        """As [y, x, spin, colour]."""
        first, count = plane_sites(self.extents, z, t)
        first += side * self.sites
        reals = seeded.uniform(self.seed, SOURCE_STREAM, 6 * self.spins * count, 6 * self.spins * first)
        return reals.view(np.complex128).reshape(self.extents[1], self.extents[0], self.spins, 3)

    def project(self, fields: Sequence[Complexes], z: int, t: int, side: int = 0) -> Floats:
        """One right-hand side's terms."""
        first, count = plane_sites(self.extents, z, t)
        first += side * self.sites
        bits = seeded.bits(seeded.stream_seed(self.seed, SIGN_STREAM), count, first).astype("<u8")
        negative = np.unpackbits(
            bits[..., None].view(np.uint8), axis=-1, count=6 * self.spins, bitorder="little"
        )
        signs = 1.0 - 2.0 * negative.ravel()
        root = math.sqrt(self.sides * signs.size)
        return np.array([np.sum(signs * field.ravel().view(np.float64)) / root for field in fields])

    def plaquette(self, z: int, t: int) -> float:
        """The mean over the squares that start in this plane."""
        here = self.links(z, t)
        ahead = [np.roll(here, -1, 2), np.roll(here, -1, 1), self.links(z + 1, t), self.links(z, t + 1)]
        squares = [
            np.sum(product(here[n], ahead[n][m]).conj() * product(here[m], ahead[m][n]))
            for n in range(4)
            for m in range(n)
        ]
        return float(np.mean(squares).real / (3 * self.extents[0] * self.extents[1]))

    def projections(self, z: int, t: int) -> Floats:
        """Of each kernel's output."""
        return np.asarray(sum(self._projections(z, t, side) for side in range(self.sides)))

    def source_projection(self, z: int, t: int) -> float:
        return float(
            sum(self.project([self.source(z, t, side)], z, t, side)[0] for side in range(self.sides))
        )

    def _projections(self, z: int, t: int, side: int) -> Floats:
        links, psi = self.links(z, t), self.source(z, t, side)
        after, before = (-1 if self.antiperiodic and t == end else 1 for end in (self.extents[3] - 1, 0))
        ahead = [
            np.roll(psi, -1, 1),
            np.roll(psi, -1, 0),
            self.source(z + 1, t, side),
            after * self.source(z, t + 1, side),
        ]
        # A spinor's colours are a row, so U psi is psi U^T, and U^H psi is psi conj(U).
        shifts = [product(ahead[axis], links[axis].swapaxes(-1, -2)) for axis in range(4)] + [
            np.roll(product(psi, links[0].conj()), 1, 1),
            np.roll(product(psi, links[1].conj()), 1, 0),
            product(self.source(z - 1, t, side), self.links(z - 1, t)[2].conj()),
            before * product(self.source(z, t - 1, side), self.links(z, t - 1)[3].conj()),
        ]
        return self.project([*shifts, np.sum(shifts, axis=0) - 8 * psi], z, t, side)

    def planes(self) -> list[tuple[int, int]]:
        return [(z, t) for t in range(self.extents[3]) for z in range(self.extents[2])]

    def answers(self) -> Answers:
        rows = np.array([[self.plaquette(*plane), *self.projections(*plane)] for plane in self.planes()])
        totals = rows[:, 1:].sum(axis=0) / math.sqrt(len(rows))
        projections = {f"{kernel}_projection": total for kernel, total in zip(KERNELS, totals, strict=True)}
        return {"plaquette": rows[:, 0].mean(), **projections}

    def attributes(self) -> dict[str, Any]:
        """Of the workload that states this problem."""
        return {
            "kind": "covariant_derivative",
            "extents": list(self.cell),
            "spins": self.spins,
            "time_boundary": "antiperiodic" if self.antiperiodic else "periodic",
            "seed": self.seed,
            "replicate": [
                whole // length for whole, length in zip(self.extents[:3], self.cell, strict=False)
            ],
        } | ({"right_hand_sides": self.sides} if self.sides > 1 else {})


def plane_sites(extents: Sequence[int], z: int, t: int) -> tuple[int, int]:
    """The number of the first, and how many there are."""
    nx, ny, nz, nt = extents
    return (t % nt * nz + z % nz) * ny * nx, ny * nx
