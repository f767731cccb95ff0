"""Two helices with the sequence of GCN4's leucine zipper, side by side in water.

LINCS sees only bonds and the angles between them, so these are ideal and nothing is minimised.
"""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from ...model import BondedStep, Floats
from ..free_flight import take_step
from . import water

SEQUENCE = "RMKQLEDKVEELLSKNYHLENEVARLKKLVGER"  # O'Shea et al., Science 254, 539 (1991)
PHI, PSI, OMEGA = -57, -47, 180  # These torsions, in degrees, make an alpha helix.
CELLS = (10, 7, 5)  # The box holds so many of the eight waters' cubes.
APART, CLEARANCE = 20.0, 2.4  # In Angstrom, these part the helices' axes, and water from the protein.
MASSES = {"H": 1.008, "C": 12.011, "N": 14.007, "O": 15.9994, "S": 32.06}
# A bond is about as long as the sum of two such radii, in Angstrom. Planar atoms are in lower case.
RADII = {"H": 0.32, "C": 0.765, "c": 0.70, "N": 0.70, "n": 0.66, "O": 0.65, "o": 0.54, "S": 1.04}

# An atom is followed by its further neighbours, in brackets. A digit is a ring, whose atoms are in RINGS.
SIDE_CHAINS = {
    "A": "C(HHH)",
    "D": "C(c(oo)HH)",
    "E": "C(C(c(oo)HH)HH)",
    "G": "H",
    "H": "C(5HH)",
    "K": "C(C(C(C(N(HHH)HH)HH)HH)HH)",
    "L": "C(C(C(HHH)C(HHH)H)HH)",
    "M": "C(C(S(C(HHH))HH)HH)",
    "N": "C(c(n(HH)o)HH)",
    "Q": "C(C(c(n(HH)o)HH)HH)",
    "R": "C(C(C(n(c(n(HH)n(HH))H)HH)HH)HH)",
    "S": "C(O(H)HH)",
    "V": "C(C(HHH)C(HHH)H)",
    "Y": "C(6HH)",
}
RINGS = {"5": ["n", "cH", "nH", "cH"], "6": ["cH", "cH", "cO(H)", "cH", "cH"]}  # They follow a first carbon.
TETRAHEDRAL, PLANAR = 109.47, 120.0


@dataclass
class Molecule:
    symbols: list[str] = field(default_factory=list)
    positions: list[Floats] = field(default_factory=list)
    bonds: list[tuple[int, int]] = field(default_factory=list)

    def attach(self, symbol: str, path: list[int], torsion: float, angle: float = 0) -> list[int]:
        """Bonds an atom to the end of a path of three, and gives the path that ends in the new atom."""
        a, b, c = (self.positions[atom] for atom in path)
        last = self.symbols[path[-1]]
        along = (c - b) / np.linalg.norm(c - b)
        normal = np.cross(b - a, along)
        normal /= np.linalg.norm(normal)
        bend, turn = np.radians([angle or (PLANAR if last.islower() else TETRAHEDRAL), torsion])
        across = np.cos(turn) * np.cross(normal, along) + np.sin(turn) * normal
        self.positions.append(
            c + (RADII[last] + RADII[symbol]) * (np.sin(bend) * across - np.cos(bend) * along)
        )
        self.symbols.append(symbol)
        self.bonds.append((path[-1], len(self.symbols) - 1))
        return [*path[1:], len(self.symbols) - 1]

    def grow(self, text: str, path: list[int], torsion: float, angle: float = 0) -> str:
        """Attaches the first atom of the text with its neighbours, and gives the rest of the text."""
        symbol, text = text[0], text[1:]
        path = self.attach("c" if symbol in RINGS else symbol, path, torsion, angle)
        if symbol in RINGS:
            self.close_ring(RINGS[symbol], path)
        if text.startswith("("):
            text, torsion = text[1:], 180
            while not text.startswith(")"):
                text = self.grow(text, path, torsion)
                torsion -= 180 if symbol.islower() else 120
            text = text[1:]
        return text

    def close_ring(self, members: list[str], path: list[int]) -> None:
        inside = 180 - 360 / (len(members) + 1)
        outside, first = 180 - inside / 2, path[-1]
        for n, member in enumerate(members):
            path = self.attach(member[0], path, [90, 180, 0][min(n, 2)], inside if n else outside)
            if member[1:]:
                self.grow(member[1:], path, 180 if n else 0, outside)
        self.bonds.append((path[-1], first))


def helix() -> Molecule:
    """Its ends are charged."""
    start = np.array([[-0.34, 0.96, 0], [0, 0, 0], [RADII["N"] + RADII["C"], 0, 0]])
    molecule = Molecule(["H", "N", "C"], list(start), [(1, 0), (1, 2)])
    path = [0, 1, 2]
    for number, residue in enumerate(SEQUENCE):
        molecule.grow(SIDE_CHAINS[residue], path, PHI - 120)
        molecule.attach("H", path, PHI + 120)
        path = molecule.attach("c", path, PHI)
        if number == 0:
            for torsion in (PHI + 120, PHI - 120):
                molecule.attach("H", path[::-1], torsion)
        molecule.attach("o", path, PSI + 180)
        if number == len(SEQUENCE) - 1:
            molecule.attach("o", path, PSI)
            break
        path = molecule.attach("n", path, PSI, 116.5)
        molecule.attach("H", path, OMEGA + 180)
        path = molecule.attach("C", path, OMEGA, 122)
    return molecule


def bonded_steps(liquid: Floats) -> dict[str, BondedStep]:
    """With the bonds to hydrogen held, and with all, in nm and ps. The waters have their O-H bonds."""
    one, sides = helix(), water.SIDE * np.array(CELLS)
    x = np.array(one.positions) - np.mean(one.positions, axis=0)
    axis = np.linalg.svd(x)[2][0]
    axis *= np.sign(axis @ x[-1])
    across = np.cross(axis, [0, 0, 1]) / np.linalg.norm(axis[:2])
    x = x @ np.transpose([axis, across, np.cross(axis, across)]) + sides / 2
    protein = np.concatenate([x + np.array([0, side * APART / 2, 0]) for side in (-1, 1)])

    molecules = liquid.reshape(-1, 3, 3)
    molecules = molecules - water.SIDE * np.rint((molecules - molecules[:, :1]) / water.SIDE)
    waters = (molecules + water.SIDE * np.array(list(np.ndindex(CELLS)))[:, None, None]).reshape(-1, 3, 3)
    waters = waters[KDTree(protein).query(waters)[0].min(axis=1) > CLEARANCE]

    symbols = np.array([symbol.upper() for symbol in 2 * one.symbols] + len(waters) * ["O", "H", "H"])
    positions = np.concatenate([protein, waters.reshape(-1, 3)]) / 10
    in_water = [(oxygen, oxygen + h) for oxygen in range(len(protein), len(symbols), 3) for h in (1, 2)]
    pairs = np.concatenate([one.bonds, np.add(one.bonds, len(x)), in_water])
    lengths = np.linalg.norm(positions[pairs[:, 0]] - positions[pairs[:, 1]], axis=1)
    masses = np.array([MASSES[symbol] for symbol in symbols])
    held = {"h_bonds": (symbols[pairs] == "H").any(axis=1), "all_bonds": np.full(len(pairs), True)}
    return {
        name: take_step(positions, None, masses, pairs[chosen], lengths[chosen], np.diag(sides) / 10)
        for name, chosen in held.items()
    }
