"""The program passes right answers that are hard to judge, and still fails slightly wrong stored ones."""

from dataclasses import replace

import numpy as np
import pytest

from helpers import SIDE
from miniapp_tools.cli import main
from miniapp_tools.kinds.constraints import reference as lincs
from miniapp_tools.kinds.covariant_derivative import reference as gauge
from miniapp_tools.kinds.grid_integration import reference as grid
from miniapp_tools.kinds.local_hamiltonian import reference as plane_waves
from miniapp_tools.model import BondedStep
from miniapp_tools.recipes.input_file import Workload, constraints_workload, gauge_workload, write_input

SHAPE = [16, 16, 16]
MOLECULE = np.array([[0.25, 0.125, 0.5], [1.75, 1.25, 0.5], [-1.125, 1.25, 0.375]])
GRID = {"kind": "grid_integration", "grid": SHAPE, "meta_gga": 1}
LOCAL = {"kind": "local_hamiltonian", "grid": SHAPE, "cutoff": 2.0, "bands": 2, "forms": "all"}
ODD = np.sin(2 * np.pi * np.indices(SHAPE)[0] / SHAPE[0])
both_precisions = pytest.mark.parametrize("precision", ["double", "single"])


@pytest.fixture
def passes(miniapp):
    """Expects both the program, in every variant, and the buyer's check to pass."""

    def call(workload, *options):
        write_input(miniapp.edited, {"job": workload})
        outcome = miniapp.run(miniapp.edited, "--variant", "all", *options)
        assert main(["check", str(miniapp.edited), str(miniapp.folder / "results.h5")]) == 0
        return outcome

    return call


@pytest.fixture
def failures(miniapp):
    """Adds errors to a workload's stored answers, and gives the answers whose checks fail."""

    def call(workload, errors, *options):
        wrong = workload.answers | {name: workload.answers[name] + error for name, error in errors.items()}
        write_input(miniapp.edited, {"job": replace(workload, answers=wrong)})
        checks = miniapp.run(miniapp.edited, *options, status=1).checks()
        return {name.rpartition("stored ")[2] for name, passed in checks.items() if not passed}

    return call


def one_element(i, j):
    matrix = np.zeros((13, 13))
    matrix[i, j] = matrix[j, i] = 1
    return matrix


SYMMETRIC = {
    "no energy or stress": {"potential": ODD, "meta_gga_potential": ODD, "density_matrix": np.eye(13)},
    "no force": {"density_matrix": np.eye(13)},
    "no electrons": {"density_matrix": one_element(0, 2)},
    "no potential": {"potential": np.zeros(SHAPE)},
    "no density": {"density_matrix": np.zeros((13, 13))},
}


@both_precisions
@pytest.mark.parametrize("replicas", ["1x1x1", "3x1x2"])
@pytest.mark.parametrize("given", SYMMETRIC.values(), ids=SYMMETRIC.keys())
def test_grid_sums_that_symmetry_makes_zero_pass(passes, system, given, replicas, precision):
    atom = system([[0, 0, 0]])
    workload = Workload(GRID, atom, grid.answers(atom, SHAPE, meta_gga=True, given=given), given)
    passes(workload, "--precision", precision, "--replicate", replicas)


def test_a_zero_is_still_held_to_the_rounding_of_its_terms(failures, system):
    atom, given = system([[0, 0, 0]]), SYMMETRIC["no energy or stress"]
    workload = Workload(GRID, atom, grid.answers(atom, SHAPE, meta_gga=True, given=given), given)
    errors = {"energy": 1e-11, "stress": 1e-13, "meta_gga_stress": 1e-12}
    assert failures(workload, errors) == errors.keys()


@both_precisions
@pytest.mark.parametrize("replicas", ["1x1x1", "3x1x1"])
def test_grid_points_exactly_on_a_cutoff_pass(passes, failures, system, replicas, precision):
    """A step of a third of a bohr is not exact, so rounding puts each such point on one side or the other."""
    pair, shape = system([[0, 0, 0], [2, 0, 0]]), [30, 30, 30]
    workload = Workload(GRID | {"grid": shape}, pair, grid.answers(pair, shape, meta_gga=True))
    options = ["--precision", precision, "--replicate", replicas]
    assert passes(workload, *options).workload["notes"] == []
    errors = {name: 1e-3 * values for name, values in workload.answers.items()}
    assert failures(workload, errors, *options) == errors.keys()


def test_finite_differences_pass_orbitals_that_end_with_a_slope(passes, system):
    """The points on the cutoffs are just inside them, so only a step can take them across."""
    pair, x = system([[0, 0, 0], [2, 0, 0]]), np.linspace(0, 1, 501)
    steep = {"angular_momenta": [0, 1], "orbitals": np.array([1 - x**2, x - x**3]), "spacing": 0.01 + 1e-10}
    species = {z: replace(one, **steep) for z, one in pair.species.items()}
    passes(Workload(GRID | {"grid": [20] * 3}, replace(pair, species=species)))


def test_a_long_row_of_replicas_of_a_symmetric_atom_passes(passes, system):
    atom = replace(system([[0, 0, 0]]), cell=np.diag([10.3, 10.1, 9.7]))
    given = SYMMETRIC["no force"]
    workload = Workload(GRID | {"meta_gga": 0}, atom, grid.answers(atom, SHAPE, given=given), given)
    passes(workload, "--replicate", "300x1x1")


@both_precisions
def test_bands_whose_kinetic_and_potential_energies_cancel_pass(passes, failures, system, precision):
    """Two plane waves of one length lie in a flat potential that is minus their kinetic energy."""
    atom = system([[0, 0, 0]])
    miller, q = plane_waves.sphere(atom.cell, LOCAL["cutoff"], np.zeros(3))
    bands = np.zeros((2, len(miller), 2))
    bands[0, 0, 0] = bands[1, -1, 1] = 0.7
    given = {"potential": np.full(SHAPE, -(q[0] ** 2).sum() / 2), "complex_bands": bands}
    answers = plane_waves.answers(atom, SHAPE, LOCAL["cutoff"], 2, np.zeros(3), given=given)
    workload = Workload(LOCAL, atom, answers, given)
    passes(workload, "--precision", precision)
    zeros = ["complex_energies", "complex_projections", "subspace_projections"]
    errors = dict.fromkeys(zeros, 1e-11 if precision == "double" else 1e-4)
    assert failures(workload, errors, "--precision", precision) == errors.keys()


@pytest.mark.parametrize("cells", [3000, 200_000])
@pytest.mark.parametrize("attributes", [GRID, LOCAL], ids=["grid", "plane waves"])
def test_atoms_far_outside_have_the_answers_of_those_inside(passes, failures, system, attributes, cells):
    inside = replace(system(MOLECULE), cell=SIDE * np.eye(3) + 0.1 * np.tri(3))
    if attributes is GRID:
        right = grid.answers(inside, SHAPE, meta_gga=True)
    else:
        right = plane_waves.answers(inside, SHAPE, LOCAL["cutoff"], LOCAL["bands"], np.zeros(3))
    shifts = cells * np.array([[1, -2, 3], [0, 0, 0], [-1, 0, 2]]) @ inside.cell
    workload = Workload(attributes, replace(inside, positions=inside.positions + shifts), right)
    passes(workload)
    passes(workload, "--replicate", "2x1x1", "--precision", "single")
    errors = {name: 1e-4 * np.abs(values).max() for name, values in right.items()}
    assert failures(workload, errors) == errors.keys()


def test_a_molecule_in_the_far_corner_of_a_long_cell_passes(passes, system):
    molecule = replace(system(np.add(MOLECULE, [4000, 0, 0])), cell=np.diag([4010.0, SIDE, SIDE]))
    passes(Workload({"kind": "grid_integration", "grid": [4000, 8, 8]}, molecule))


def test_a_cell_much_smaller_than_its_orbitals_passes(passes, system):
    atom = replace(system([[0.1, 0.2, 0.3]]), cell=3.5 * np.eye(3))
    passes(Workload(GRID | {"grid": [4, 4, 4]}, atom))


def test_a_distant_k_point_passes(passes, system):
    passes(Workload(LOCAL | {"k_point": [900.25, -300.5, 0]}, system(MOLECULE)))


def chain():
    """Its first atom starts on a face of the box, and the step takes it outside."""
    x = np.array([[0, 1, 1], [0.125, 1.088, 1], [0.25, 1, 1.01]])
    v, pairs = np.array([[-1.0, 0.3, 0.2], [0.4, 0.1, -0.5], [0.2, -0.6, 0.1]]), np.array([[0, 1], [1, 2]])
    lengths = np.linalg.norm(np.diff(x, axis=0), axis=1)
    return BondedStep(x, x + 0.002 * v, v, np.array([12.0, 14, 16]), pairs, lengths, 3 * np.eye(3), 0.002)


@both_precisions
@pytest.mark.parametrize("stored_wrapped", [False, True])
def test_a_step_that_wraps_an_atom_has_the_answer_of_one_that_does_not(passes, stored_wrapped, precision):
    step = chain()
    right, near = lincs.answers(step, 4, 1), 1e-12 if precision == "double" else 1e-5
    wrapped = constraints_workload(replace(step, x_unconstrained=step.x_unconstrained % 3))
    workload = wrapped if stored_wrapped else replace(wrapped, answers=right)
    one = passes(workload, "--precision", precision).results["job"]
    assert one["x_constrained"] == pytest.approx(right["x_constrained"] % 3, abs=near)
    many = passes(workload, "--precision", precision, "--replicate", "3x2x2").results["job"]
    assert many["x_constrained"][-3:] == pytest.approx(right["x_constrained"] + [6, 3, 3], abs=near)


@both_precisions
@pytest.mark.parametrize("replicas", ["1x1x1", "3x2x2"])
def test_bonded_atoms_far_outside_the_box_have_the_answers_of_those_inside(passes, replicas, precision):
    step, shifts = chain(), 3.0 * np.array([[3000, 0, -7], [0, 0, 0], [-5001, 2000, 1]])
    right = lincs.answers(step, 4, 1)
    far = replace(step, x_before=step.x_before + shifts, x_unconstrained=step.x_unconstrained + shifts)
    workload = Workload(
        {"kind": "constraints"}, far, right | {"x_constrained": right["x_constrained"] + shifts}
    )
    assert passes(workload, "--precision", precision, "--replicate", replicas).workload["notes"] == []


@both_precisions
def test_a_step_that_moves_nothing_has_no_virial_and_passes(passes, precision):
    step = chain()
    still = replace(step, x_unconstrained=step.x_before, v_unconstrained=np.zeros((3, 3)))
    passes(constraints_workload(still), "--precision", precision, "--replicate", "3x2x2")


def test_the_tolerances_of_lincs_stop_growing_with_the_box(miniapp, failures):
    workload = constraints_workload(chain())
    errors = {"virial": 0.02 * workload.answers["virial"]}
    assert failures(workload, errors, "--precision", "single", "--replicate", "1x1x40") == {"virial"}

    write_input(miniapp.edited, {"job": workload})
    done = miniapp.call(miniapp.edited, "--precision", "single", "--replicate", "9999x1x1", "--repeat", 1)
    assert done.returncode == 1
    assert "too far for single precision to be sure of bonds of 0.15" in done.stdout


def test_bonds_that_lincs_cannot_hold_get_a_note(passes):
    """No triangle is open, but the ring's last side is longer than its other three together."""
    x = np.array([[0, 0, 0], [0.1, 0.03, 0], [0.2, 0.03, 0], [0.3, 0, 0]])
    pairs, lengths = np.array([[0, 1], [1, 2], [2, 3], [3, 0]]), np.array([0.1, 0.1, 0.1, 0.31])
    ring = BondedStep(x, x, np.zeros((4, 3)), np.ones(4), pairs, lengths, np.zeros((3, 3)), 0.002)
    (note,) = passes(constraints_workload(ring)).workload["notes"]
    assert "the lengths cannot all be met" in note
    assert passes(constraints_workload(chain())).workload["notes"] == []


def test_no_tolerance_grows_with_the_defect_of_links_that_are_not_unitary(passes):
    links = 1.1 * gauge.seeded_links(5, 0, np.full(64, True)).reshape(2, 2, 2, 2, 4, 3, 3)
    workload = passes(gauge_workload(gauge.Problem([2] * 4, links))).workload
    assert max(check["tolerance"] for check in workload["checks"]) <= 1e-9
    assert "no shift is checked by undoing it" in workload["notes"][0]
