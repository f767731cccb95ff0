"""The local Hamiltonian with dense transforms."""

from collections.abc import Sequence

import numpy as np
from scipy import fft
from scipy.special import spherical_jn

from ...model import Answers, Complexes, Floats, Integers, System
from .. import seeded
from ..orbitals import radial_spline, shell, superposed_potential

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
    return np.array([4 * np.pi / np.sqrt(system.volume) * row * np.exp(-1j * (q @ x)) for row, x in chosen])


def apply_hamiltonian(potential: Floats, miller: Integers, q: Floats, bands: Complexes) -> Complexes:
    out = bands * (q**2).sum(axis=1) / 2
    places = tuple((miller % potential.shape).T)
    for band, result in zip(bands, out, strict=True):
        box = np.zeros(potential.shape, dtype=np.complex128)
        box[places] = band
        result += fft.fftn(potential * fft.ifftn(box))[places]
    return np.asarray(out)


def coupled_sets(miller: Integers, copies: Integers) -> list[Integers]:
    """A potential with the period of one copy couples only indices that differ by multiples of `copies`."""
    remainders = np.ravel_multi_index(tuple((miller % copies).T), tuple(copies))
    return [np.flatnonzero(remainders == one) for one in np.unique(remainders)]


def subspace_matrix(
    phi: Complexes, out: Complexes, q: Floats, sets: list[Integers], shifts: Floats
) -> Complexes:
    """<phi_a|H phi_b> at [b, a]. Translation by a copy gives all the waves of a set the same phase."""
    blocks = np.array([out[:, own] @ phi[:, own].conj().T for own in sets])
    phases = np.exp(-1j * (q[[own[0] for own in sets]] @ shifts.T))
    matrix = np.einsum("sc,sd,sba->cbda", phases, phases.conj(), blocks, optimize=True)
    return np.ascontiguousarray(matrix).reshape(len(shifts) * len(phi), -1)


def given_bands(parts: Floats, miller: Integers, real: bool) -> Complexes:
    """On the whole sphere, in whose order -G lies as far from the end as G does from the start."""
    if not real:
        return np.asarray(parts @ [1, 1j])
    bands, half = np.zeros((len(parts), len(miller)), dtype=np.complex128), stored_half(miller)
    bands[:, -1 - half], bands[:, half] = parts @ [1, -1j], parts @ [1, 1j]
    return bands


def answers(
    system: System,
    grid: list[int],
    cutoff: float,
    bands: int,
    k: Floats,
    seed: int = 1,
    copies: Sequence[int] = (1, 1, 1),
    given: dict[str, Floats] | None = None,
) -> Answers:
    """For the whole replicated problem. `given` holds any arrays that the input supplies.

    The bands of each copy are those of the first, translated, and the Hamiltonian commutes with translations.
    """
    given, counts = given or {}, np.array(copies)
    potential = given["potential"] if "potential" in given else superposed_potential(system, grid)
    shifts = np.indices(tuple(copies)).reshape(3, -1).T @ system.cell
    result = {}
    for name, point in (("complex", k), ("gamma", np.zeros(3))):
        miller, q = sphere(counts[:, None] * system.cell, cutoff, counts * point)
        if f"{name}_bands" in given:
            phi = given_bands(given[f"{name}_bands"], miller, real=name == "gamma")
        else:
            phi = atomic_bands(system, q, bands) / np.sqrt(len(shifts))
        out, sets = np.empty_like(phi), coupled_sets(miller, counts)
        for own in sets:
            out[:, own] = apply_hamiltonian(potential, miller[own] // counts, q[own], phi[:, own])
        result[f"{name}_energies"] = np.tile(np.vecdot(phi, out).real, len(shifts))
        if name == "complex":
            matrix = subspace_matrix(phi, out, q, sets, shifts)
            result["subspace_projections"] = seeded.projections(seed, matrix.view(np.float64))
        else:
            out, q = out.take(stored_half(miller), axis=1), q[stored_half(miller)]
        result[f"{name}_projections"] = np.sum(
            [
                seeded.projections(
                    seed, (out * np.exp(-1j * (q @ shift))).view(np.float64), 2 * copy * out.size
                )
                for copy, shift in enumerate(shifts)
            ],
            axis=0,
        )
    return result
