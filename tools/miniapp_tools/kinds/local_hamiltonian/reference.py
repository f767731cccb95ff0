"""The local Hamiltonian with dense transforms."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import fft
from scipy.special import spherical_jn

from ...model import Answers, Complexes, Floats, Integers, System
from .. import seeded
from ..orbitals import radial_spline, shell, superposed_potential

MOMENTUM_SPACING = 0.05


def sphere(cell: Floats, cutoff: float, k: Floats) -> tuple[Integers, Floats]:
    """The Miller indices in ascending order, and G + k."""
    radii, centre = np.sqrt(2 * cutoff) * np.linalg.norm(cell, axis=1) / (2 * np.pi), -np.rint(k)
    reach = np.ceil(radii + np.abs(k + centre)).astype(int)
    miller = np.indices(2 * reach + 1).reshape(3, -1).T - reach + centre.astype(int)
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


def band_sets(
    system: System, cutoff: float, bands: int, k: Floats, copies: Integers, given: dict[str, Floats]
) -> Iterator[tuple[str, Integers, Floats, Complexes]]:
    """Gives the name, Miller indices, G + k and first copy's bands of the complex set and of the real one."""
    for name, point in (("complex", k), ("gamma", np.zeros(3))):
        miller, q = sphere(copies[:, None] * system.cell, cutoff, copies * point)
        if f"{name}_bands" in given:
            yield name, miller, q, given_bands(given[f"{name}_bands"], miller, real=name == "gamma")
        else:
            yield name, miller, q, atomic_bands(system, q, bands) / np.sqrt(copies.prod())


def term_sizes(
    system: System,
    grid: list[int],
    cutoff: float,
    bands: int,
    k: Floats,
    copies: Sequence[int],
    given: dict[str, Floats],
) -> Answers:
    """Gives the size that each answer would have if the kinetic and potential terms could not cancel."""
    potential = given["potential"] if "potential" in given else superposed_potential(system, grid)
    typical_potential, sizes = np.sqrt(np.mean(potential**2)), {}
    for name, _, q, phi in band_sets(system, cutoff, bands, k, np.array(copies), given):
        applied = np.linalg.norm(phi * ((q**2).sum(axis=1) / 2 + typical_potential), axis=1)
        sizes[f"{name}_energies"] = np.linalg.norm(phi, axis=1) * applied
        sizes[f"{name}_projections"] = np.sqrt(np.prod(copies) * (applied**2).sum())
    sizes["subspace_projections"] = np.sqrt(np.prod(copies) * (sizes["complex_energies"] ** 2).sum())
    return sizes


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
    for name, miller, q, phi in band_sets(system, cutoff, bands, k, counts, given):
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
