"""A buyer's own problem: an input's sizes and cost, with other numbers in it and no answers."""

import zlib
from collections.abc import Callable

import h5py
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..model import Floats
from ..storage.group import Group

ATOM_STEP = 0.02  # Atoms move by up to this many bohr along each axis, which leaves the work as it was.
BOND_STEP = 0.003  # LINCS's atoms move by up to this fraction of the shortest bond.
GAIN = 0.1  # A given value changes by up to this fraction of itself.


class Changes:
    """Reads a workload, and alters its copy."""

    def __init__(self, source: Group, target: h5py.Group, seed: int) -> None:
        self.source, self.target = source, target
        # The stream of RandomState is frozen, unlike Generator's.
        self.random = np.random.RandomState([seed % 2**32, seed >> 32, zlib.crc32(source.name.encode())])

    def noise(self, size: float, shape: tuple[int, ...]) -> Floats:
        return self.random.uniform(-size, size, shape)

    def alter(self, name: str, change: Callable[[Floats], Floats], shape: tuple[int, ...] = ()) -> None:
        if name in self.source.members():
            values = change(self.source.array(name, shape or self.source.dataset(name).shape))
            del self.target[name]
            self.target[name] = values

    def scale(self, *names: str) -> None:
        for name in names:
            self.alter(name, lambda values: values * (1 + self.noise(GAIN, values.shape)))

    def reseed(self) -> None:
        self.target.attrs["seed"] = self.random.randint(2, 2**31)

    def move_atoms(self) -> None:
        """Atoms that constraints join move together, so that their bonds keep their lengths."""
        atoms = len(self.source.array("positions", (None, 3)))
        pairs = np.zeros((0, 2), dtype=np.int64)
        if "constraint_pairs" in self.source.members():
            pairs = self.source.integers("constraint_pairs", (None, 2))
            self.source.require(((pairs >= 0) & (pairs < atoms)).all(), "constraint_pairs", "names no atom")
        count, molecule = connected_components(
            sparse.coo_array((np.ones(len(pairs)), pairs.T), (atoms, atoms))
        )
        self.alter("positions", lambda x: x + self.noise(ATOM_STEP, (count, 3))[molecule])


def vary_grid_integration(changes: Changes) -> None:
    def symmetrically(matrix: Floats) -> Floats:
        factors = 1 + changes.noise(GAIN / 2, matrix.shape[-1:])
        return np.asarray(matrix * np.outer(factors, factors))

    changes.reseed()
    changes.move_atoms()
    changes.scale("potential", "meta_gga_potential")
    changes.alter("density_matrix", symmetrically)


def vary_local_hamiltonian(changes: Changes) -> None:
    changes.reseed()
    changes.move_atoms()
    changes.scale("potential", "complex_bands", "gamma_bands")


def vary_dynamics(changes: Changes) -> None:
    changes.move_atoms()
    changes.alter("velocities", lambda v: v * (1 + changes.noise(GAIN, (1,))))


def vary_constraints(changes: Changes) -> None:
    source = changes.source
    lengths, shape = source.array("constraint_lengths", (None,)), source.array("x_before", (None, 3)).shape
    size, dt = BOND_STEP * lengths.min() if lengths.size else BOND_STEP, float(source.array("dt", ()))
    source.require(dt > 0, "dt", "must be positive")
    start, flight = changes.noise(size, shape), changes.noise(size, shape)
    changes.alter("x_before", lambda x: x + start, shape)
    changes.alter("x_unconstrained", lambda x: x + (start + flight), shape)
    changes.alter("v_unconstrained", lambda v: v + flight / dt, shape)


def vary_lattice(changes: Changes) -> None:
    """Seeded links cost what given ones do."""
    changes.reseed()
    changes.target.pop("links", None)


def vary_reduction(changes: Changes) -> None:
    changes.reseed()
    if changes.source.text("operation") != "or" and changes.source.text("type", "double") in (
        "single",
        "double",
    ):
        changes.target.attrs["mantissas"] = "full"


VARY: dict[str, Callable[[Changes], None]] = {
    "constraints": vary_constraints,
    "covariant_derivative": vary_lattice,
    "grid_integration": vary_grid_integration,
    "lcao_scf": Changes.move_atoms,
    "local_hamiltonian": vary_local_hamiltonian,
    "md": vary_dynamics,
    "pw_scf": Changes.move_atoms,
    "reduction": vary_reduction,
}


def vary(source: Group, target: h5py.Group, seed: int) -> None:
    kind = source.text("kind")
    source.require(kind in VARY, "kind", f"is '{kind}', of which no other problem can be made")
    VARY[kind](Changes(source, target, seed))
