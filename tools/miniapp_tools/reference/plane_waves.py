"""The local Hamiltonian with dense NumPy transforms."""

import numpy as np
from scipy.special import spherical_jn

from ..model import Answers, Complexes, Floats, Integers, System
from . import seeded
from .orbitals import radial_spline, shell, superposed_potential

MOMENTUM_SPACING = 0.05


def sphere(cell: Floats, cutoff: float, k: Floats) -> tuple[Integers, Floats]:
    """The Miller indices in ascending order, and G + k."""
    reach = np.ceil(np.sqrt(2 * cutoff) * np.linalg.norm(cell, axis=1) / (2 * np.pi) + np.abs(k)).astype(int)
    miller = np.indices(2 * reach + 1).reshape(3, -1).T - reach
    q = 2 * np.pi * (miller + k) @ np.linalg.inv(cell).T
    inside = (q**2).sum(axis=1) <= 2 * cutoff
    return miller[inside], q[inside]


def stored_half(miller: Integers) -> Integers:
    """The plane waves that real bands keep."""
    return np.flatnonzero(np.sign(miller) @ [1, 2, 4] >= 0)


def atomic_bands(system: System, q: Floats, count: int) -> Complexes:
    momenta = MOMENTUM_SPACING * np.arange(int(np.linalg.norm(q, axis=1).max() / MOMENTUM_SPACING) + 5)
    centred: dict[int, list[Complexes]] = {z: [] for z in system.species}
    for z, species in system.species.items():
        r = species.radii
        for l, values in zip(species.angular_momenta, species.orbitals, strict=True):
            transform = spherical_jn(l, np.outer(momenta, r)) @ (r**2 * values) * species.spacing
            centred[z] += list((-1j) ** l * shell(radial_spline(transform, MOMENTUM_SPACING, l), l, q, 0)[0])
    orbitals = [(row, x) for species, x in system.atoms for row in centred[species.atomic_number]]
    chosen = (orbitals[band * len(orbitals) // count] for band in range(count))
    return np.array([4 * np.pi / np.sqrt(system.volume) * row * np.exp(-1j * q @ x) for row, x in chosen])


def apply_hamiltonian(potential: Floats, miller: Integers, q: Floats, bands: Complexes) -> Complexes:
    out = bands * (q**2).sum(axis=1) / 2
    for band, result in zip(bands, out, strict=True):
        box = np.zeros(potential.shape, dtype=np.complex128)
        box[tuple(miller.T)] = band
        result += np.fft.fftn(potential * np.fft.ifftn(box))[tuple(miller.T)]
    return np.asarray(out)


def answers(system: System, grid: list[int], cutoff: float, bands: int, k: Floats, seed: int = 1) -> Answers:
    potential = superposed_potential(system, grid)
    result = {}
    for name, point in (("complex", k), ("gamma", np.zeros(3))):
        miller, q = sphere(system.cell, cutoff, point)
        phi = atomic_bands(system, q, bands)
        out = apply_hamiltonian(potential, miller, q, phi)
        result[f"{name}_energies"] = (phi.conj() * out).sum(axis=1).real
        stored = out[:, stored_half(miller)] if name == "gamma" else out
        result[f"{name}_projections"] = seeded.projections(
            seed, np.stack([stored.real, stored.imag], axis=-1)
        )
    return result
