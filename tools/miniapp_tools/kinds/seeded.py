"""The seeded numbers that docs/input.md defines."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ..model import Floats

PROJECTIONS = 4
AT_A_TIME = 2**13  # So many numbers fit in the cache.
STEP = 0x9E3779B97F4A7C15
DENSITY_DIAGONAL, DENSITY_SPREAD = 0.35, 0.02

LatticeVector = tuple[int, ...]
HOME = (0, 0, 0)


def opposite(r: LatticeVector) -> LatticeVector:
    return tuple(-cells for cells in r)


@lru_cache(maxsize=2)
def steps(count: int) -> NDArray[np.uint64]:
    return np.arange(1, count + 1, dtype=np.uint64) * np.uint64(STEP)


def bits(seed: int, count: int, first: int = 0) -> NDArray[np.uint64]:
    """Outputs of SplitMix64."""
    z = steps(count) + np.uint64((int(seed) + int(first) * STEP) % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        z ^= z >> np.uint64(shift)
        z *= np.uint64(factor)
    z ^= z >> np.uint64(31)
    return z


def stream_seed(seed: int, stream: int) -> int:
    return int(bits(seed, 1, stream)[0])


def to_uniform(outputs: NDArray[np.uint64]) -> Floats:
    """In [-1, 1)."""
    return (outputs >> np.uint64(11)).view(np.int64) * 2.0**-52 - 1


def uniform(seed: int, stream: int, count: int, first: int = 0) -> Floats:
    return to_uniform(bits(stream_seed(seed, stream), count, first))


def mirrored(forward: Floats, backward: Floats, r: LatticeVector) -> Floats:
    """The block at R of a symmetric matrix, from the upper triangles at R and -R."""
    return np.triu(forward, 0 if r >= HOME else 1) + np.triu(backward, 1 if r >= HOME else 0).T


def symmetric(seed: int, stream: int, size: int, r: LatticeVector = HOME) -> Floats:
    """The block at lattice vector R of a symmetric matrix."""

    def square(vector: LatticeVector) -> Floats:
        block = int.from_bytes(bytes(cells % 256 for cells in vector), "big")
        return uniform(seed, stream, size * size, block * size * size).reshape(size, size)

    return mirrored(square(r), square(opposite(r)), r)


def density_matrix(seed: int, size: int, r: LatticeVector = HOME) -> Floats:
    return DENSITY_DIAGONAL * (r == HOME) * np.eye(size) + DENSITY_SPREAD * symmetric(seed, 0, size, r)


def projections(seed: int, values: Floats, first: int = 0) -> Floats:
    """Of a whole output, or the share of the part of it that starts at index `first`."""
    flat, sums = values.ravel(), np.zeros(PROJECTIONS)
    for k in range(PROJECTIONS):
        own_seed = stream_seed(seed, k + 1)
        for start in range(0, flat.size, AT_A_TIME):
            part = flat[start : start + AT_A_TIME]
            sums[k] += np.einsum("i,i", to_uniform(bits(own_seed, part.size, first + start)), part)
    return sums


def matrix_projections(seed: int, matrix: Floats, r: LatticeVector = HOME) -> Floats:
    return np.array([(symmetric(seed, k + 1, len(matrix), r) * matrix).sum() for k in range(PROJECTIONS)])


def full_column_sums(seed: int, rows: int, width: int) -> Floats:
    """Of the values with full mantissas, whose fractions are summed exactly in two halves."""
    halves = np.zeros((2, AT_A_TIME), dtype=np.uint64)
    for first in range(0, rows * width, AT_A_TIME):
        fractions = bits(seed, min(AT_A_TIME, rows * width - first), first) >> np.uint64(12) & ~np.uint64(
            1 << 28
        )
        halves[0, : fractions.size] += fractions >> np.uint64(26)
        halves[1, : fractions.size] += fractions & np.uint64(2**26 - 1)
    high, low = halves.astype(object).reshape(2, -1, width).sum(axis=1)
    return np.array([(rows * 2**52 + a * 2**26 + b) / 2**52 for a, b in zip(high, low, strict=True)])


def column_sums(seed: int, rows: int, width: int) -> Floats:
    """Of a reduction workload's floating-point values. The width divides AT_A_TIME."""
    lanes = np.zeros(AT_A_TIME, dtype=np.uint64)
    for first in range(0, rows * width, AT_A_TIME):
        values = bits(seed, min(AT_A_TIME, rows * width - first), first)
        lanes[: values.size] += values >> np.uint64(44)
    return np.asarray(lanes.reshape(-1, width).sum(axis=0) * 2.0**-20)
