"""Matrices with a block for each lattice vector. At the Gamma point there is only the home cell's."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import product

import numpy as np

from ...model import Floats, Integers
from .. import seeded
from ..seeded import HOME, LatticeVector

Blocks = Callable[[LatticeVector], Floats]


def density_blocks(size: int, seed: int, given: dict[str, Floats]) -> Blocks:
    if "density_matrix" not in given:
        return cache(partial(seeded.density_matrix, seed, size))
    vectors = [tuple(map(int, r)) for r in given.get("lattice_vectors", [HOME])]
    blocks = dict(zip(vectors, given["density_matrix"].reshape(-1, size, size), strict=True))
    zero = np.zeros((size, size))
    # Of two elements that should be equal, the program reads the one above the diagonal.
    return cache(lambda r: seeded.mirrored(blocks.get(r, zero), blocks.get(seeded.opposite(r), zero), r))


class Rows:
    """The rows of a dense problem are the shells of orbitals that are present, cell by cell."""

    def __init__(self, shells: Iterable[tuple[LatticeVector, slice]]) -> None:
        present = sorted({(cell, n) for cell, shell in shells for n in range(shell.start, shell.stop)})
        self.count = len(present)
        self._rows: dict[LatticeVector, dict[int, int]] = defaultdict(dict)
        for row, (cell, orbital) in enumerate(present):
            self._rows[cell][orbital] = row

    def of(self, cell: LatticeVector, shell: slice) -> slice:
        return slice(self._rows[cell][shell.start], self._rows[cell][shell.stop - 1] + 1)

    def blocks(self) -> Iterator[tuple[LatticeVector, tuple[Integers, Integers], tuple[slice, slice]]]:
        """For each two cells: the lattice vector between them, their orbitals, and their rows."""
        cells = [
            (cell, np.array(list(rows)), slice(min(rows.values()), max(rows.values()) + 1))
            for cell, rows in self._rows.items()
        ]
        for (a, down, rows), (b, along, columns) in product(cells, repeat=2):
            yield tuple(to - at for at, to in zip(a, b, strict=True)), (down[:, None], along), (rows, columns)
