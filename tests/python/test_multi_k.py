"""Blocks (I, J, R) against NumPy, and against a supercell at the Gamma point."""

from dataclasses import replace
from itertools import product

import h5py
import numpy as np
import pytest

from helpers import MOLECULE, relative_error
from miniapp_tools.cli import main
from miniapp_tools.kinds.grid_integration import reference as grid
from miniapp_tools.recipes.input_file import Workload, write_input
from test_electronic import CELLS, random_system

CASES = [CELLS[0], (2, [3.1, 3.6, 3.3], [5, 7, 6]), CELLS[2]]


def write(path, system, shape, datasets=None, answers=None, **attributes):
    attributes |= {"kind": "grid_integration", "grid": shape, "meta_gga": 1}
    write_input(path, {"job": Workload(attributes, system, answers or {})})
    with h5py.File(path, "r+") as file:
        file["workloads/job"].update(datasets or {})
    return path


@pytest.mark.parametrize("variant", ["parent", "portable", "best"])
@pytest.mark.parametrize(("seed", "sides", "shape"), CASES)
def test_every_answer_matches_numpy(miniapp, tmp_path, seed, sides, shape, variant):
    system = random_system(seed, sides, shape)
    outcome = miniapp.run(write(tmp_path / "a.h5", system, shape, seed=seed, multi_k=1), "--variant", variant)
    for name, expected in grid.answers(system, shape, seed, meta_gga=True, multi_k=True).items():
        assert relative_error(outcome.results["job"][name], expected) < 1e-11, name
    assert outcome.workload["problem"]["multi_k"]


def test_stored_answers_hold_for_replicas_on_several_ranks(on_ranks, tmp_path):
    seed, sides, shape = CASES[1]
    system = random_system(seed, sides, shape)
    answers = grid.answers(system, shape, meta_gga=True, multi_k=True)
    path = write(tmp_path / "a.h5", system, shape, answers=answers, multi_k=1)
    checks = on_ranks(3).run(path, "--replicate", "3x1x2", "--variant", "all").checks()
    assert all(checks[f"stored {name}"] for name in answers)


def crystal():
    """Its orbitals overlap those of the next cells, and no others. D(R) is given for all of them."""
    shape, random = [9, 8, 10], np.random.default_rng(8)
    system = random_system(4, [6.0, 6.0, 6.0], shape)
    cell = np.array([[6.0, 0.3, 0], [0, 6.0, 0.2], [0.1, 0, 6.0]])
    system = replace(system, cell=cell, positions=random.uniform(0, 0.8, (5, 3)) @ cell)
    vectors = np.array(list(product((-1, 0, 1), repeat=3)))
    blocks = random.normal(size=(len(vectors), system.orbital_count, system.orbital_count))
    return (
        system,
        shape,
        {"lattice_vectors": vectors, "density_matrix": blocks + blocks[::-1].transpose(0, 2, 1)},
    )


def test_a_supercell_at_the_gamma_point_has_the_same_energy_forces_and_stress(miniapp, tmp_path):
    system, shape, given = crystal()
    one = miniapp.run(write(tmp_path / "a.h5", system, shape, given)).results["job"]

    cells = np.array(list(np.ndindex(3, 3, 3)))
    supercell = replace(
        system,
        cell=3 * system.cell,
        positions=((cells @ system.cell)[:, None] + system.positions).reshape(-1, 3),
        atomic_numbers=np.tile(system.atomic_numbers, len(cells)),
    )
    block = ((cells - cells[:, None] + 1) % 3) @ [9, 3, 1]
    d = np.block([list(row) for row in given["density_matrix"][block]])
    path = write(tmp_path / "b.h5", supercell, [3 * n for n in shape], {"density_matrix": d})
    many = miniapp.run(path).results["job"]
    for name in ("electrons", "energy"):
        assert many[name] == pytest.approx(len(cells) * one[name], rel=1e-11)
    for prefix in ("", "meta_gga_"):
        assert (
            relative_error(many[f"{prefix}forces"], np.tile(one[f"{prefix}forces"], (len(cells), 1))) < 1e-10
        )
        assert relative_error(many[f"{prefix}stress"], one[f"{prefix}stress"]) < 1e-10


def test_check_tells_the_users_blocks_from_their_transposes(miniapp, tmp_path):
    system, shape, given = crystal()
    path, results = write(tmp_path / "a.h5", system, shape, given), tmp_path / "out.h5"
    assert miniapp.call(path, "--repeat", 1, "--output", results).returncode == 0
    assert main(["check", str(path), str(results)]) == 0
    other = write(tmp_path / "b.h5", system, shape, given | {"lattice_vectors": -given["lattice_vectors"]})
    assert main(["check", str(other), str(results)]) == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda given: given["density_matrix"][0].fill(1), "D(-R) must be the transpose of D(R)"),
        (lambda given: given["lattice_vectors"][3].fill(1), "repeats a vector"),
        (lambda given: given.pop("lattice_vectors"), "lattice_vectors"),
        (lambda given: given.pop("density_matrix"), "density_matrix"),
    ],
)
def test_bad_blocks_are_refused(miniapp, tmp_path, change, message):
    system, shape, given = crystal()
    change(given)
    done = miniapp.call(write(tmp_path / "a.h5", system, shape, given, multi_k=1))
    assert done.returncode == 2
    assert message in done.stderr


def test_the_tool_makes_a_multi_k_input(miniapp, tmp_path):
    structure, made = tmp_path / "a.xyz", tmp_path / "a.h5"
    structure.write_text(MOLECULE)
    arguments = ["dft", str(structure), "--ecut", "10", "--multi-k", "-o", str(made), "--kind"]
    assert main([*arguments, "lcao_scf"]) == 2
    assert main([*arguments, "grid_integration", "--answers"]) == 0
    outcome = miniapp.run(made)
    assert outcome.workload["problem"]["multi_k"]
    assert outcome.checks()["stored matrix_projections"]
