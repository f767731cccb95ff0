"""Grid integration and the local Hamiltonian against NumPy, and against ABACUS."""

import h5py
import numpy as np
import pytest

from helpers import relative_error
from miniapp_tools.cli import main
from miniapp_tools.kinds.grid_integration import reference as grid
from miniapp_tools.kinds.local_hamiltonian import reference as plane_waves
from miniapp_tools.model import Species, System
from miniapp_tools.recipes.input_file import Workload, write_input
from miniapp_tools.recipes.systems import read_system


def random_system(seed, sides, shape):
    """Triclinic, with every l, atoms outside the cell, and the first atom exactly on a grid point."""
    random = np.random.default_rng(seed)
    species = {}
    for z, points, angular_momenta in ((1, 120, [0, 0, 1]), (58, 157, [0, 1, 2, 3, 3])):
        x = np.linspace(0, 1, points)
        orbitals = np.array(
            [(2 * x) ** l * np.cos(random.uniform(1, 4) * x) * (1 - x**2) for l in angular_momenta]
        )
        species[z] = Species(
            z, 1, random.uniform(0.018, 0.022), angular_momenta, orbitals, x**2 - 1, "seeded"
        )
    cell = np.diag(sides) + 0.2 * min(sides) * random.uniform(-1, 1, (3, 3))
    fractions = np.vstack([np.array([1, 2, 0]) / shape, random.uniform(-2, 2, (4, 3))])
    return System(cell, fractions @ cell, np.array([58, 1, 1, 58, 1]), species)


CELLS = [
    (1, [7.0, 6.0, 8.0], [13, 10, 17]),
    (2, [1.9, 2.4, 2.1], [5, 7, 6]),
    (3, [26.0, 9.0, 8.0], [33, 12, 9]),
]


@pytest.mark.parametrize("variant", ["parent", "portable", "best"])
@pytest.mark.parametrize(("seed", "sides", "shape"), CELLS)
def test_grid_integration_matches_brute_force(miniapp, tmp_path, seed, sides, shape, variant):
    system = random_system(seed, sides, shape)
    attributes = {"kind": "grid_integration", "grid": shape, "seed": seed, "meta_gga": 1}
    write_input(tmp_path / "a.h5", {"job": Workload(attributes, system)})
    found = miniapp.run(tmp_path / "a.h5", "--variant", variant).results["job"]
    for name, expected in grid.answers(system, shape, seed, meta_gga=True).items():
        assert relative_error(found[name], expected) < 1e-11, name


def test_grid_integration_takes_the_users_arrays_and_a_cache(miniapp, tmp_path):
    seed, sides, shape = CELLS[0]
    system, random = random_system(seed, sides, shape), np.random.default_rng(4)
    square = random.normal(size=(system.orbital_count,) * 2)
    given = {
        "potential": random.normal(size=shape),
        "meta_gga_potential": random.normal(size=shape),
        "density_matrix": square + square.T,
    }
    answers = grid.answers(system, shape, meta_gga=True, given=given)
    attributes = {"kind": "grid_integration", "grid": shape, "cache_orbitals": 1}
    write_input(tmp_path / "a.h5", {"job": Workload(attributes, system, answers)})
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file["workloads/job"].update(given)
    outcome = miniapp.run(tmp_path / "a.h5", "--replicate", "2x1x2")
    assert all(outcome.checks()[f"stored {name}"] for name in answers)
    assert outcome.workload["kernels"][0]["cache_bytes"] > 0


def test_local_hamiltonian_matches_numpy_with_its_own_bands_and_the_users(miniapp, tmp_path):
    shape, cutoff, k = [15, 14, 18], 4.0, np.array([0.3, -0.1, 1.45])
    system = random_system(5, [7.0, 6.0, 8.0], shape)
    attributes = {"kind": "local_hamiltonian", "grid": shape, "cutoff": cutoff, "bands": 7, "k_point": k}
    write_input(tmp_path / "a.h5", {"job": Workload(attributes, system)})
    found = miniapp.run(tmp_path / "a.h5", "--variant", "all").results["job"]
    for name, expected in plane_waves.answers(system, shape, cutoff, 7, k).items():
        assert relative_error(found[name], expected) < 1e-11, name

    random = np.random.default_rng(6)
    miller, q = plane_waves.sphere(system.cell, cutoff, k)
    potential, parts = random.normal(size=shape), random.normal(size=(7, len(q), 2))
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file["workloads/job"].update(potential=potential, complex_bands=parts)
    bands = parts @ [1, 1j]
    energies = (bands.conj() * plane_waves.apply_hamiltonian(potential, miller, q, bands)).sum(axis=1).real
    assert relative_error(miniapp.run(tmp_path / "a.h5").results["job"]["complex_energies"], energies) < 1e-12


def test_abacus_density_matrix_gives_eight_electrons(miniapp, reference, tmp_path):
    """Tr(D S) = 8 only with ABACUS's order and signs of the orbitals, and all their periodic images."""
    case, made = reference / "dft" / "h2o_pbe_lcao", tmp_path / "a.h5"
    arguments = [
        "--kind",
        "grid_integration",
        "--species-dir",
        str(reference / "dft" / "species"),
        "--grid",
        "80",
        "80",
        "80",
    ]
    assert main(["dft", str(case / "structure.xyz"), *arguments, "-o", str(made)]) == 0
    with h5py.File(made, "r+") as file:
        file["workloads/grid_integration/density_matrix"] = np.loadtxt(case / "matrices" / "D.txt")
    assert miniapp.run(made).workload["results"]["electrons"] == pytest.approx(8, abs=1e-4)


def test_the_numpy_reference_reproduces_abacus_overlap(reference):
    case = reference / "dft" / "h2o_pbe_lcao"
    system = read_system(case / "structure.xyz", reference / "dft" / "species")
    overlap = grid.integrate(system, [64] * 3, np.eye(23), np.ones(64**3), 0).matrix
    assert np.abs(overlap - np.loadtxt(case / "matrices" / "S.txt")).max() < 1e-4


@pytest.mark.parametrize("kind", ["grid_integration", "local_hamiltonian"])
def test_a_reference_structure_runs(miniapp, reference, tmp_path, kind):
    structure = reference / "dft" / "water3_triclinic_pbe_lcao" / "structure.xyz"
    arguments = [
        "--kind",
        kind,
        "--species-dir",
        str(reference / "dft" / "species"),
        "--ecut",
        "20",
        "--answers",
    ]
    assert main(["dft", str(structure), *arguments, "--all-forms", "-o", str(tmp_path / "a.h5")]) == 0
    assert any(name.startswith("stored") for name in miniapp.run(tmp_path / "a.h5").checks())
