"""Arrays of SU(3) matrices, whose last two axes are the row and the column."""

import numpy as np

from .model import Complexes


def dagger(links: Complexes) -> Complexes:
    return links.conj().swapaxes(-1, -2)


def product(a: Complexes, b: Complexes) -> Complexes:
    """As a @ b, which is slow for many small matrices."""
    return np.asarray(np.einsum("...ik,...kj->...ij", a, b))


def with_third_row(rows: Complexes) -> Complexes:
    third = np.cross(rows[..., 0, :], rows[..., 1, :]).conj()
    return np.concatenate([rows, third[..., None, :]], axis=-2)


def unitarity_defect(links: Complexes) -> float:
    """The largest element of U U^H - 1, over links whose first axis is t."""
    return float(np.max([np.abs(product(part, dagger(part)) - np.eye(3)).max() for part in links]))
