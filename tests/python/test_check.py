"""The buyer's check, on the program's own results and on altered ones."""

import shutil

import h5py
import numpy as np
import pytest

from helpers import EXECUTABLE, Program, replace
from miniapp_tools.cli import main
from miniapp_tools.kinds.grid_integration import reference as grid
from miniapp_tools.kinds.local_hamiltonian import reference as plane_waves
from miniapp_tools.model import BondedStep
from miniapp_tools.recipes.input_file import Workload, constraints_workload, write_input
from miniapp_tools.recipes.shipped.inputs import reduction_workload
from test_electronic import random_system

SHAPE, CUTOFF, K_POINT = [10, 9, 10], 2.0, np.array([0.3, -0.1, 0.45])


def chain():
    """Four atoms in a skewed box, with bonds across its faces."""
    random, box = np.random.default_rng(1), np.array([[1.0, 0, 0], [0.2, 1.1, 0], [0.1, -0.3, 0.9]])
    x = np.array([[0.02, 0.03, 0.5], [0.95, 0.08, 0.5], [0.25, 1.08, 0.55], [0.1, 0.1, 0.45]])
    v, pairs = random.normal(size=x.shape), np.array([[0, 1], [2, 0], [0, 3]])
    lengths = np.array([0.086, 0.077, 0.117])
    return BondedStep(x, x + 0.002 * v, v, np.array([12.0, 1, 1, 2]), pairs, lengths, box, 0.002)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """A folder with input.h5, and the results.h5 of a run of it."""
    folder, system = tmp_path_factory.mktemp("job"), random_system(5, [6.0, 5.5, 6.5], SHAPE)
    local = {"grid": SHAPE, "cutoff": CUTOFF / 2, "bands": 4, "k_point": K_POINT, "replicate": [1, 2, 1]}
    workloads = {
        "bonds": constraints_workload(chain(), replicate=[2, 1, 3]),
        "grid": Workload(
            {"kind": "grid_integration", "grid": SHAPE, "meta_gga": 1},
            system,
            grid.answers(system, SHAPE, meta_gga=True),
        ),
        "local": Workload(
            {"kind": "local_hamiltonian", **local},
            system,
            plane_waves.answers(system, SHAPE, CUTOFF / 2, 4, K_POINT, copies=[1, 2, 1]),
        ),
        "sum": reduction_workload("sum", 20001),
        "fixed": reduction_workload("columns", 3001, type="fixed"),
        "or": reduction_workload("or", 100),
    }
    write_input(folder / "input.h5", workloads)
    Program(EXECUTABLE, folder).run(folder / "input.h5")
    return folder


@pytest.fixture
def check(job, capsys):
    def call(results, *options, problem=job / "input.h5", status=0):
        assert main(["check", str(problem), str(results), *options]) == status
        printed = capsys.readouterr()
        assert ("\nPASS: " in printed.out) == (status == 0)
        return printed.err if status == 2 else printed.out

    return call


def test_right_results_pass_with_stored_answers_and_without(job, check):
    assert "NumPy, stored" in check(job / "results.h5")
    assert "NumPy, stored" not in check(job / "results.h5", "--recompute")
    assert "2 of the input's 6" in check(job / "results.h5", "--only", "sum,or")


@pytest.mark.parametrize("precision", ["double", "single"])
def test_any_replication_and_precision_passes_and_is_stated(job, check, miniapp, tmp_path, precision):
    miniapp.run(job / "input.h5", "--replicate", "2x1x3", "--precision", precision)
    text = check(tmp_path / "results.h5")
    assert f"4x1x9 copies, {precision} precision" in text
    assert ("looser tolerances of single" in text) == (precision == "single")
    check(
        tmp_path / "results.h5", "--only", "sum", "--precision", "double", status=int(precision != "double")
    )
    assert "for 2x1x3 copies, not 1x1x1" in check(tmp_path / "results.h5", "--replicate", "1x1x1", status=1)


def test_each_dataset_fails_if_one_value_is_altered_or_it_is_missing(job, check, miniapp):
    with h5py.File(job / "results.h5") as file:
        datasets = {(name, key): one[key][()] for name, one in file["workloads"].items() for key in one}
    assert len(datasets) == 23
    random = np.random.default_rng(2)
    for (name, key), values in datasets.items():
        for change in (1e-7 * max(np.abs(values).max(), 1), np.nan, None):
            with miniapp.edit(job / "results.h5") as file:
                del file[f"workloads/{name}/{key}"]
                if change is not None:
                    altered = np.array(values)
                    altered.flat[random.integers(altered.size)] += change
                    file[f"workloads/{name}/{key}"] = altered
            assert f"FAIL  {key}" in check(miniapp.edited, "--only", name, status=1)


def test_a_large_problems_sampled_copies_are_checked(check, miniapp, tmp_path):
    problem = tmp_path / "large.h5"
    write_input(problem, {"bonds": constraints_workload(chain(), replicate=[103, 102, 100])})
    miniapp.run(problem)
    assert "16384 of the 1050600 copies" in check(tmp_path / "results.h5", problem=problem)
    for key in ("x_constrained", "sampled_copies"):
        with miniapp.edit(tmp_path / "results.h5") as file:
            file[f"workloads/bonds/{key}"][-1] += 1e-6
        assert f"FAIL  {key}" in check(miniapp.edited, problem=problem, status=1)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda all: all.pop("sum"), "the results lack this workload"),
        (lambda all: all.copy("sum", "more"), "the input has no such workload"),
        (lambda all: all["sum"].update(bonus=1.0), "bonus is no result of this problem"),
        (lambda all: replace(all["bonds"], "virial", np.zeros(9)), "virial has the shape (9,)"),
        (lambda all: all["sum"].attrs.update(kind="md"), "of the kind md"),
        (lambda all: all["bonds"].attrs.update(replicate=[1, 1, 3]), "for 1x1x3 copies, not 2x1x3"),
        (lambda all: all["sum"].attrs.update(replicate=[2, 1, 1]), "FAIL  sum"),
        (lambda all: all["local"].attrs.update(replicate=[2, 2, 1]), "complex_energies has the shape"),
    ],
)
def test_results_that_claim_something_else_fail(job, check, miniapp, edit, reason):
    with miniapp.edit(job / "results.h5") as file:
        edit(file["workloads"])
    assert reason in check(miniapp.edited, status=1)


def test_results_of_another_problem_fail_even_without_their_hash(job, check, miniapp, tmp_path):
    other = shutil.copy(job / "input.h5", tmp_path / "other.h5")
    with h5py.File(other, "r+") as file:
        file["workloads/bonds/masses"][1] = 2
    assert "of another problem" in check(job / "results.h5", problem=other, status=1)
    with miniapp.edit(job / "results.h5") as file:
        del file["workloads/bonds"].attrs["problem_hash"]
    assert "FAIL  x_constrained" in check(miniapp.edited, problem=other, status=1)


def test_stored_answers_from_other_codes_are_not_relied_on(job, check, miniapp):
    with miniapp.edit(job / "input.h5") as file:
        replace(file["workloads/sum/expected"], "sum", 1.0)
    check(job / "results.h5", "--only", "sum", problem=miniapp.edited)


def test_the_users_own_bands_are_checked(job, check, miniapp, tmp_path):
    system, random = random_system(5, [6.0, 5.5, 6.5], SHAPE), np.random.default_rng(3)
    miller = plane_waves.sphere(system.cell, 1.0, np.zeros(3))[0]
    half = miller[plane_waves.stored_half(miller)]
    real = random.normal(size=(3, len(half), 2))
    real[:, ~half.any(axis=1), 1] = 0
    given = {"gamma_bands": real, "complex_bands": random.normal(size=(3, len(miller), 2))}
    attributes = {"kind": "local_hamiltonian", "grid": SHAPE, "cutoff": 1.0, "bands": 3}
    problem = tmp_path / "own.h5"
    write_input(
        problem, {"job": Workload(attributes, system, {}, given | {"potential": random.normal(size=SHAPE)})}
    )
    miniapp.run(problem)
    check(tmp_path / "results.h5", problem=problem)


def point_outside(group, name, way, folder):
    """Replaces a dataset by the same values in another file."""
    values, outside = group.pop(name)[()], str(folder / "outside.h5")
    with h5py.File(outside, "w") as file:
        file["values"] = values
    if way == "link":
        group[name] = h5py.ExternalLink(outside, "/values")
    elif way == "soft link to a link":
        group.file["door"], group[name] = h5py.ExternalLink(outside, "/"), h5py.SoftLink("/door/values")
    elif way == "storage":
        group.create_dataset(name, data=values, external=str(folder / "outside.raw"))
    else:
        layout = h5py.VirtualLayout(values.shape, values.dtype)
        layout[...] = h5py.VirtualSource(outside, "values", values.shape)
        group.create_virtual_dataset(name, layout)


@pytest.mark.parametrize("way", ["link", "soft link to a link", "storage", "virtual"])
def test_nothing_outside_a_file_is_read(job, check, miniapp, tmp_path, way):
    reason = "link to another file" if "link" in way else "stored outside the file"
    with miniapp.edit(job / "results.h5") as file:
        point_outside(file["workloads/bonds"], "virial", way, tmp_path)
    assert reason in check(miniapp.edited, status=2)
    with miniapp.edit(job / "input.h5") as file:
        point_outside(file["workloads/bonds"], "masses", way, tmp_path)
    assert reason in check(job / "results.h5", problem=miniapp.edited, status=2)


def test_an_input_stored_in_other_types_is_the_same_problem(job, check, miniapp):
    with miniapp.edit(job / "input.h5") as file:
        group = file["workloads/bonds"]
        group.attrs.update(kind=np.bytes_("constraints"), iterations=np.array([1], ">i2"))
        replace(group, "constraint_pairs", group["constraint_pairs"][()].astype(">u1"))
        replace(group, "dt", [0.002])
        file.create_dataset("kept", data=group.pop("masses")[()], dtype=">f4", compression="gzip")
        group["masses"] = h5py.SoftLink("/kept")
    check(job / "results.h5", "--only", "bonds", problem=miniapp.edited)


def test_unusable_files_are_named(job, check, miniapp, tmp_path):
    (tmp_path / "cut.h5").write_bytes((job / "results.h5").read_bytes()[:3000])
    assert "cut short" in check(tmp_path / "cut.h5", status=2)
    assert "No such file" in check(tmp_path / "absent.h5", status=2)
    assert "not 'miniapp-results'" in check(job / "input.h5", status=2)
    with miniapp.edit(job / "input.h5") as file:
        file["workloads/sum"].attrs["kind"] = "novel"
    problem = shutil.copy(miniapp.edited, tmp_path / "novel.h5")
    with miniapp.edit(job / "results.h5") as file:
        file["workloads/sum"].attrs["kind"] = "novel"
        del file["workloads/sum"].attrs["problem_hash"]
    assert "sum cannot be checked: there is no check for 'novel'" in check(
        miniapp.edited, problem=problem, status=2
    )
