"""Built-in species: double-zeta-plus-polarisation orbitals of confined LDA pseudo-atoms.

The pseudopotentials are those of Goedecker, Teter and Hutter, Phys. Rev. B 54, 1703 (1996), with the
parameters of Hartwigsen, Goedecker and Hutter, Phys. Rev. B 58, 3641 (1998).
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import erf, spherical_jn

from ..model import Floats, Needs, Pseudopotential, Species
from ..radial import hartree_potential, neutral_atom_potential, simpson_factors

SPACING = 0.01
ORBITAL_CUTOFF_RY = 100.0
WALL_WIDTH = 0.1  # The unit is the bohr.
MOST_ITERATIONS, MIXING, SELF_CONSISTENCY = 500, 0.3, 1e-12
SQUEEZE = 0.02  # The second zeta comes from adding this times r^2 to the potential.
PROJECTOR_WIDTHS = 8  # A projector is cut off at so many of its Gaussian's widths.


@dataclass(frozen=True)
class Gth:
    occupations: tuple[int, ...]  # The index is l.
    radius: float  # The confining wall stands here.
    r_local: float
    c1: float
    c2: float
    r_s: float = 1.0
    h_s: float = 0.0

    def local(self, r: Floats) -> Floats:
        r = np.maximum(r, 1e-12)
        x = r / self.r_local
        coulomb = -sum(self.occupations) * erf(x / np.sqrt(2)) / r
        return np.asarray(coulomb + np.exp(-(x**2) / 2) * (self.c1 + self.c2 * x**2))

    def s_projector(self, r: Floats) -> Floats:
        return np.asarray(2 * np.exp(-((r / self.r_s) ** 2) / 2) / (np.pi**0.25 * self.r_s**1.5))


ELEMENTS = {
    1: Gth((1,), 6.0, 0.2, -4.18023680, 0.72507482),
    8: Gth((2, 4), 7.0, 0.24762086, -16.58031797, 2.39570092, 0.22178614, 18.26691718),
}


def lda_potential(rho: Floats) -> Floats:
    """Slater exchange, and the correlation of Perdew and Zunger."""
    rs = (3 / (4 * np.pi * np.maximum(rho, 1e-30))) ** (1 / 3)
    denominator = 1 + 1.0529 * np.sqrt(rs) + 0.3334 * rs
    dilute = -0.1423 * (1 + 7 / 6 * 1.0529 * np.sqrt(rs) + 4 / 3 * 0.3334 * rs) / denominator**2
    dense = 0.0311 * np.log(rs) - 0.048 - 0.0311 / 3 + 0.004 / 3 * rs * np.log(rs) - 0.0252 / 3 * rs
    return np.asarray(-((9 / (4 * np.pi**2)) ** (1 / 3)) / rs + np.where(rs < 1, dense, dilute))


class Channel:
    """One angular momentum, in the spherical Bessel functions that vanish at the wall."""

    def __init__(self, gth: Gth, l: int, r: Floats, cutoff_ry: float) -> None:
        samples = np.arange(1.0, np.sqrt(cutoff_ry) * r[-1], 0.5)
        brackets = np.flatnonzero(np.diff(np.sign(spherical_jn(l, samples))))
        q = np.array([brentq(lambda x: spherical_jn(l, x), *samples[n : n + 2]) for n in brackets]) / r[-1]
        functions = spherical_jn(l, np.outer(q, r))
        self.weights = r**2 * SPACING
        self.basis = functions / np.sqrt(functions**2 @ self.weights)[:, None]
        self.fixed = np.diag(q**2 / 2)
        if l == 0:
            overlaps = self.expand(gth.s_projector(r))
            self.fixed += gth.h_s * np.outer(overlaps, overlaps)

    def expand(self, function: Floats) -> Floats:
        return np.asarray(self.basis @ (self.weights * function))

    def hamiltonian(self, potential: Floats) -> Floats:
        return np.asarray(self.fixed + (self.basis * (self.weights * potential)) @ self.basis.T)

    def normalised(self, function: Floats) -> Floats:
        """Also positive near the origin."""
        return np.asarray(function * np.sign(function[1]) / np.sqrt(self.weights @ function**2))

    def ground_state(self, potential: Floats) -> tuple[float, Floats]:
        energies, vectors = np.linalg.eigh(self.hamiltonian(potential))
        return float(energies[0]), self.normalised(vectors[:, 0] @ self.basis)


class PseudoAtom:
    """The self-consistent, spherical atom."""

    def __init__(self, gth: Gth, radius: float, cutoff_ry: float) -> None:
        self.r = r = SPACING * np.arange(round(radius / SPACING) + 1, dtype=np.float64)
        self.channels = [Channel(gth, l, r, cutoff_ry) for l in range(len(gth.occupations) + 1)]
        self.potential = gth.local(r)
        for _ in range(MOST_ITERATIONS):
            self.states = [channel.ground_state(self.potential) for channel in self.channels[:-1]]
            squares = np.array(gth.occupations) @ np.array([orbital**2 for _, orbital in self.states])
            self.shell_charge = r**2 * squares
            screening = hartree_potential(r, self.shell_charge) + lda_potential(squares / (4 * np.pi))
            change = gth.local(r) + screening - self.potential
            self.potential = self.potential + MIXING * change
            if np.abs(change * squares).max() < SELF_CONSISTENCY:
                return
        raise RuntimeError("the pseudo-atom did not converge")

    def second_zeta(self, l: int) -> Floats:
        """How the orbital contracts when the atom is squeezed."""
        channel, first = self.channels[l], self.states[l][1]
        tight = channel.ground_state(self.potential + SQUEEZE * self.r**2)[1]
        return channel.normalised(tight - (channel.weights @ (tight * first)) * first)

    def polarisation(self) -> Floats:
        """The outermost orbital's response to an electric field."""
        channel, (energy, orbital) = self.channels[-1], self.states[-1]
        shifted = channel.hamiltonian(self.potential - energy)
        return channel.normalised(np.linalg.solve(shifted, channel.expand(self.r * orbital)) @ channel.basis)

    def basis(self, l: int) -> Floats:
        """Orthonormal, and bent flat at the wall, where a kink would slow the kinetic integrals."""
        rows = [self.states[l][1], self.second_zeta(l)] if l < len(self.states) else [self.polarisation()]
        bent = np.array(rows) * -np.expm1(-(((self.r - self.r[-1]) / WALL_WIDTH) ** 2) / 2)
        return np.linalg.solve(np.linalg.cholesky((bent * self.channels[l].weights) @ bent.T), bent)


def tabulate(gth: Gth, atom: PseudoAtom) -> Pseudopotential:
    r = atom.r
    projectors = [r * gth.s_projector(r) * (r < PROJECTOR_WIDTHS * gth.r_s)] if gth.h_s else []
    return Pseudopotential(
        radii=r,
        weights=SPACING * simpson_factors(r.size),
        local=gth.local(r),
        density=atom.shell_charge,
        angular_momenta=[0] * len(projectors),
        strengths=np.full(len(projectors), gth.h_s),
        projectors=np.reshape(projectors, (-1, r.size)),
    )


def built_in_species(atomic_number: int, needs: Needs = Needs.ORBITALS) -> Species:
    gth = ELEMENTS[atomic_number]
    atom = PseudoAtom(gth, gth.radius, ORBITAL_CUTOFF_RY)
    shells = [atom.basis(l) for l in range(len(atom.channels))]
    valence = sum(gth.occupations)
    return Species(
        atomic_number=atomic_number,
        valence=valence,
        spacing=SPACING,
        angular_momenta=[l for l, rows in enumerate(shells) for _ in rows],
        orbitals=np.concatenate(shells),
        neutral_atom_potential=neutral_atom_potential(atom.r, gth.local(atom.r), atom.shell_charge, valence),
        source=f"GTH LDA pseudo-atom confined to {gth.radius:g} bohr",
        pseudopotential=tabulate(gth, atom) if Needs.PSEUDOPOTENTIAL in needs else None,
    )
