"""The buyer's check passes right answers that are hard to judge, and still fails slightly wrong ones."""

from dataclasses import replace

import h5py
import numpy as np
import pytest

from helpers import SIDE, WATER
from miniapp_tools.cli import main
from miniapp_tools.kinds.constraints import reference as lincs
from miniapp_tools.kinds.grid_integration import reference as grid
from miniapp_tools.kinds.local_hamiltonian import reference as plane_waves
from miniapp_tools.model import BondedStep
from miniapp_tools.recipes.input_file import Workload, constraints_workload, write_input

SHAPE = [16, 16, 16]
MOLECULE = np.array([[0.25, 0.125, 0.5], [1.75, 1.25, 0.5], [-1.125, 1.25, 0.375]])
GRID = {"kind": "grid_integration", "grid": SHAPE}
LOCAL = {"kind": "local_hamiltonian", "grid": SHAPE, "cutoff": 2.0, "bands": 3}


@pytest.fixture
def check(tmp_path):
    """Gives the status for results that are written here, and so owe nothing to the program."""

    def call(workload, results, **claims):
        write_input(tmp_path / "input.h5", {"job": workload})
        with h5py.File(tmp_path / "made.h5", "w") as file:
            file.attrs.update(format="miniapp-results", format_version=1)
            file.create_group("workloads/job").update(results)
            file["workloads/job"].attrs.update(kind=workload.attributes["kind"], **claims)
        return main(["check", str(tmp_path / "input.h5"), str(tmp_path / "made.h5")])

    return call


def assert_is_sharp(check, workload, right, errors, **claims):
    """The right results pass, and each error fails when it is added to them."""
    assert check(workload, right, **claims) == 0
    for name, error in errors.items():
        assert check(workload, right | {name: right[name] + error}, **claims) == 1, name


@pytest.mark.parametrize("stored", [False, True])
def test_an_energy_and_forces_that_symmetry_makes_zero(check, system, stored):
    """A spherical atom in an odd potential has no energy and no stress, and a force along x alone."""
    odd = np.sin(2 * np.pi * np.indices(SHAPE)[0] / SHAPE[0])
    given, atom = {"potential": odd, "density_matrix": np.eye(13)}, system([[0, 0, 0]])
    computed = grid.answers(atom, SHAPE, given=given)
    exact = {"energy": 0.0, "stress": np.zeros((3, 3)), "forces": computed["forces"] * [1, 0, 0]}
    workload = Workload(GRID, atom, computed if stored else {}, given)
    assert_is_sharp(check, workload, computed | exact, {"energy": 1e-10, "stress": 1e-13, "forces": 1e-9})


def test_a_band_whose_kinetic_and_potential_energies_cancel(check, system):
    """One plane wave lies in a flat potential that is minus its kinetic energy."""
    atom, attributes = system([[0, 0, 0]]), LOCAL | {"bands": 1}
    miller, q = plane_waves.sphere(atom.cell, LOCAL["cutoff"], np.zeros(3))
    band = np.zeros((1, len(miller), 2))
    band[0, 0, 0] = 1
    given = {"potential": np.full(SHAPE, -(q[0] ** 2).sum() / 2), "complex_bands": band}
    computed = plane_waves.answers(atom, SHAPE, LOCAL["cutoff"], 1, np.zeros(3), given=given)
    zeros = ["complex_energies", "complex_projections", "subspace_projections"]
    rounded = {name: np.full_like(computed[name], 1e-15) for name in zeros}
    workload = Workload(attributes, atom, {}, given)
    assert_is_sharp(check, workload, computed | rounded, dict.fromkeys(zeros, 1e-11))


@pytest.mark.parametrize("attributes", [GRID, LOCAL], ids=["grid", "plane waves"])
def test_atoms_far_outside_the_cell_have_the_answers_of_those_inside(check, system, attributes):
    def moved(cells):
        return replace(inside, positions=inside.positions + np.multiply(cells, [1, -2, 3]) @ inside.cell)

    inside = replace(system(MOLECULE), cell=SIDE * np.eye(3) + 0.1 * np.tri(3))
    if attributes is GRID:
        right = grid.answers(inside, SHAPE)
    else:
        right = plane_waves.answers(inside, SHAPE, LOCAL["cutoff"], LOCAL["bands"], np.zeros(3))
    errors = {name: 1e-5 * np.abs(values).max() for name, values in right.items()}
    assert_is_sharp(check, Workload(attributes, moved(30_000)), right, errors)
    assert check(Workload(attributes, moved(10**9)), right) == 2


def test_a_distant_k_point_has_the_plane_waves_of_its_image():
    cell, k = SIDE * np.eye(3), np.array([0.25, -0.5, 0.125])
    near, far = (plane_waves.sphere(cell, 2.0, point)[1] for point in (k, k + 5000))
    assert far == pytest.approx(near)


def chain():
    """Its first atom starts on a face of the box, and the step takes it outside."""
    x = np.array([[0, 1, 1], [0.125, 1.088, 1], [0.25, 1, 1.01]])
    v, pairs = np.array([[-1.0, 0.3, 0.2], [0.4, 0.1, -0.5], [0.2, -0.6, 0.1]]), np.array([[0, 1], [1, 2]])
    lengths = np.linalg.norm(np.diff(x, axis=0), axis=1)
    return BondedStep(x, x + 0.002 * v, v, np.array([12.0, 14, 16]), pairs, lengths, 3 * np.eye(3), 0.002)


def copies_along_x(step, count):
    """Gives the results for copies of a step in which no atom is wrapped and no bond crosses a face."""
    one = lincs.answers(step, 4, 1)
    x = one["x_constrained"] + np.arange(count)[:, None, None] * step.box[0]
    first, second = step.constraint_pairs.T
    lengths = np.linalg.norm(x[:, first] - x[:, second], axis=-1)
    return {
        "x_constrained": x.reshape(-1, 3),
        "v_constrained": np.tile(one["v_constrained"], (count, 1)),
        "virial": count * one["virial"],
        "max_bond_error": np.abs(lengths / step.constraint_lengths - 1).max(),
    }


@pytest.mark.parametrize("jump", [0, 3], ids=["beside its start", "where the step left it"])
def test_a_replicated_step_that_wraps_an_atom(check, jump):
    step = chain()
    right = copies_along_x(step, 4)
    right["x_constrained"][::3, 0] += jump
    wrapped = constraints_workload(
        replace(step, x_unconstrained=step.x_unconstrained % 3), replicate=[4, 1, 1]
    )
    in_the_wrong_copy = np.zeros((12, 3))
    in_the_wrong_copy[6, 0] = 3
    assert_is_sharp(check, wrapped, right, {"x_constrained": in_the_wrong_copy, "max_bond_error": 1e-9})


def test_the_tolerances_of_single_precision_stop_growing_with_the_box(check):
    step, count = chain(), 20_000
    right = copies_along_x(step, count)
    errors = {"virial": 0.02 * right["virial"], "x_constrained": 0.002, "v_constrained": 1.0}
    workload = constraints_workload(step, replicate=[count, 1, 1])
    assert_is_sharp(check, workload, right, errors, precision="single")


def test_links_that_are_all_zero_earn_no_pass(check, capsys):
    attributes = {"kind": "covariant_derivative", "extents": [2] * 4}
    workload = Workload(attributes, datasets={"links": np.zeros((2, 2, 2, 2, 4, 3, 3, 2))})
    results = {"plane_plaquettes": np.zeros((2, 2)), "plane_projections": np.zeros((9, 2, 2)), "plaquette": 0}
    assert check(workload, results) == 2
    assert "far from unitary" in capsys.readouterr().err


@pytest.mark.parametrize("precision", ["double", "single"])
def test_the_programs_forces_on_a_lone_atom_pass(miniapp, system, tmp_path, precision):
    workload = Workload(GRID, system([[0, 0, 0]]), datasets={"density_matrix": np.eye(13)})
    write_input(tmp_path / "input.h5", {"job": workload})
    miniapp.run(tmp_path / "input.h5", "--precision", precision)
    assert main(["check", str(tmp_path / "input.h5"), str(tmp_path / "results.h5")]) == 0


def test_the_programs_virial_in_a_long_box_passes_and_one_a_tenth_larger_fails(miniapp, tmp_path):
    with miniapp.edit(WATER) as file:
        del file["workloads/constraints"].attrs["replicate"]
    miniapp.run(miniapp.edited, "--only", "constraints", "--precision", "single", "--replicate", "200x1x1")
    command = ["check", str(miniapp.edited), str(tmp_path / "results.h5"), "--only", "constraints"]
    assert main(command) == 0
    with h5py.File(tmp_path / "results.h5", "r+") as file:
        file["workloads/constraints/virial"][...] *= 1.1
    assert main(command) == 1
