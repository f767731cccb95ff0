"""The seeded numbers that docs/input.md defines."""

import numpy as np
from numpy.typing import NDArray

from ..model import Floats

PROJECTIONS = 4


def bits(seed: int, count: int) -> NDArray[np.uint64]:
    """The first outputs of SplitMix64."""
    z = np.uint64(seed) + np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(z ^ (z >> np.uint64(31)))


def uniform(seed: int, stream: int, count: int) -> Floats:
    """In [-1, 1)."""
    return (bits(int(bits(seed, stream + 1)[-1]), count) >> np.uint64(11)).astype(np.float64) * 2.0**-52 - 1


def symmetric(seed: int, stream: int, size: int) -> Floats:
    square = uniform(seed, stream, size * size).reshape(size, size)
    return np.triu(square) + np.triu(square, 1).T


def density_matrix(seed: int, size: int) -> Floats:
    return 0.35 * np.eye(size) + 0.02 * symmetric(seed, 0, size)


def projections(seed: int, values: Floats) -> Floats:
    return np.array([uniform(seed, k + 1, values.size) @ values.ravel() for k in range(PROJECTIONS)])


def matrix_projections(seed: int, matrix: Floats) -> Floats:
    return np.array([(symmetric(seed, k + 1, len(matrix)) * matrix).sum() for k in range(PROJECTIONS)])


def column_sums(seed: int, rows: int, width: int) -> Floats:
    """Of a reduction workload's floating-point values."""
    return np.asarray((bits(seed, rows * width) >> np.uint64(44)).reshape(rows, width).sum(axis=0) * 2.0**-20)
