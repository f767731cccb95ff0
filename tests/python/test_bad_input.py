"""What cannot be used gets one line that names the file, the object and the cause, and loses nothing."""

import h5py
import numpy as np
import pytest

from helpers import FORMS, WATER, replace


def test_files_that_are_not_inputs(miniapp, tmp_path):
    path = tmp_path / "bad.h5"
    assert miniapp.refusal(path) == f"miniapp: {path}: cannot be opened: No such file or directory"
    assert "is a folder" in miniapp.refusal(tmp_path)
    for contents, cause in [
        (b"", "not a whole HDF5"),
        (b"text", "not a whole HDF5"),
        (WATER.read_bytes()[:40000], "truncated"),
    ]:
        path.write_bytes(contents)
        assert f"{path}: " in (line := miniapp.refusal(path))
        assert cause in line
    h5py.File(path, "w").close()
    assert f"{path}: /format: this attribute is missing" in miniapp.refusal(path)


def set_attribute(name, value):
    return lambda group: group.attrs.create(name, value)


def set_dataset(name, change):
    return lambda group: replace(group, name, change(group[name][()]))


def with_first(value):
    def change(array):
        array = array.astype(np.result_type(array, value))
        array.flat[0] = value
        return array

    return change


GRID, LOCAL, BONDS = "/workloads/grid_integration", "/workloads/local_hamiltonian", "/workloads/constraints"


@pytest.mark.parametrize(
    ("path", "damage", "message"),
    [
        ("/", set_attribute("format_version", 2), "/format_version: is 2, newer"),
        ("/", lambda group: group.pop("workloads"), "/workloads: this group is missing"),
        ("/workloads", lambda group: group.clear(), "/workloads: there are no workloads"),
        (GRID, set_attribute("kind", "grid"), f'{GRID}/kind: is "grid", not one of'),
        (GRID, set_attribute("gird", 1), f"{GRID}/gird: unknown attribute"),
        (GRID, set_attribute("grid", [4, 4]), f"{GRID}/grid: has shape (2), not (3)"),
        (GRID, set_attribute("grid", [4, 0, 4]), f"{GRID}/grid: 0 is not a whole number from 1"),
        (GRID, lambda group: group.pop("cell"), f"{GRID}/cell: this dataset is missing"),
        (GRID, set_dataset("cell", lambda cell: cell[[0, 1, 1]]), f"{GRID}: the cell is singular"),
        (GRID, set_dataset("positions", np.transpose), "positions: has shape (3, 24), not (24, 3)"),
        (GRID, set_dataset("positions", with_first(np.nan)), f"{GRID}/positions: value 0 is nan"),
        (GRID, set_dataset("positions", lambda _: "here"), "positions: must hold real numbers"),
        (GRID, set_dataset("atomic_numbers", with_first(6)), "atom 0 has number 6, which no species has"),
        (GRID, set_dataset("species/H/angular_momenta", lambda l: 5 * l), "l = 5 is not supported"),
        (GRID, set_dataset("expected/forces", lambda f: f[1:]), "expected/forces: has 69 values, not 72"),
        (GRID, lambda g: g.create_dataset("density_matrix", data=np.tri(184)), "is not symmetric"),
        (LOCAL, set_attribute("cutoff", 30.0), "needs at least 57 x 57 x 57"),
        (LOCAL, set_attribute("bands", 186), f"{LOCAL}/bands: 186 is not a whole number from 1 to 184"),
        (BONDS, set_dataset("constraint_pairs", with_first(24)), "names atom 24, out of range"),
        (BONDS, set_dataset("constraint_pairs", with_first(0.5)), "0.5 is not a whole number"),
        (BONDS, set_dataset("masses", with_first(0)), f"{BONDS}: the mass of atom 0"),
        (BONDS, set_dataset("box", lambda box: box + np.tri(3).T), "lower triangular"),
        (BONDS, set_dataset("dt", np.negative), f"{BONDS}/dt: is -0.002, not positive"),
        ("/workloads/or", set_attribute("length", -1), "length: -1 is not a whole number"),
    ],
)
def test_malformed_objects(miniapp, path, damage, message):
    with miniapp.edit(FORMS) as file:
        damage(file[path])
    line = miniapp.refusal(miniapp.edited)
    assert line.startswith(f"miniapp: {miniapp.edited}: /")
    assert message in line


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "INPUT is required"),
        ([WATER, "--fast"], "--fast"),
        ([WATER, "--replicate", "2x2"], "as in 3x1x2"),
        ([WATER, "--replicate", "0x1x1"], "as in 3x1x2"),
        ([WATER, "--repeat", "0"], "--repeat"),
        ([WATER, "--variant", "fastest"], "--variant"),
        ([WATER, "--only", "lincs"], "the workloads are: constraints, "),
        ([WATER, "--json", "/no/such/folder/report.json"], "cannot be written: No such file"),
        ([WATER, "--fill", "80"], "as in 0.8 or 80%"),
        ([WATER, "--fill", "0.5", "--replicate", "2x2x2"], "excludes"),
        ([WATER, "--sustain", "nan"], "--sustain needs a positive number"),
        ([WATER, "--tune-seconds", "-1"], "--tune-seconds needs"),
        ([WATER, "--trajectory", "frames.xyz", "--only", "constraints"], "needs a workload of kind md"),
        ([WATER, "--kokkos-num-threads=many"], "'--kokkos-num-threads=many' to an integer"),
        ([WATER, "--kokkos-num-threads=0"], "must be greater than or equal to one"),
        ([WATER, "--kokkos-device-id"], "not recognized as a valid integer"),
    ],
)
def test_bad_usage(miniapp, arguments, message):
    assert message in miniapp.refusal(*arguments)


def test_an_unknown_kokkos_option_is_not_ignored(miniapp):
    done = miniapp.call(WATER, "--kokkos-threads=1")
    assert done.returncode == 2
    assert "Kokkos has no option --kokkos-threads=1" in done.stderr


def test_cuda_is_refused_without_cuda(miniapp):
    if miniapp.has_back_end("Cuda"):
        pytest.skip("this is a CUDA build")
    assert "needs a CUDA build" in miniapp.refusal(WATER, "--variant", "cuda")


def test_a_problem_that_cannot_fit_is_status_3(miniapp):
    file = miniapp.write({"kind": "reduction", "operation": "columns", "length": 2**40})
    assert "out of memory: job needs about 70.4 TB" in miniapp.refusal(file, status=3)


def test_no_file_is_lost(miniapp, tmp_path):
    file = miniapp.write({"kind": "reduction", "operation": "sum", "length": 9})
    before = file.read_bytes()
    (tmp_path / "link.h5").symlink_to(file)
    assert "never overwritten" in miniapp.refusal(file, "--output", tmp_path / "link.h5")
    assert file.read_bytes() == before

    report = tmp_path / "old.json"
    report.write_text("an earlier report")
    miniapp.refusal(tmp_path / "missing.h5", "--json", report)
    assert "different files" in miniapp.refusal(file, "--json", report, "--output", report)
    assert report.read_text() == "an earlier report"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["input.h5", "link.h5", "old.json"]


def test_any_stored_type_gives_the_same_result(miniapp):
    expected = miniapp.run(FORMS, "--only", "constraints").results["constraints"]["x_constrained"]
    with miniapp.edit(FORMS) as file:
        group = file[BONDS]
        group.attrs.update(kind=np.bytes_("constraints"), iterations=[2.0], virial=True)
        replace(group, "constraint_pairs", group["constraint_pairs"][()].astype(">u2"))
        replace(group, "dt", [group["dt"][()]])
        group.create_dataset("x_before", data=group.pop("x_before")[()].astype(">f8"), compression="gzip")
    outcome = miniapp.run(miniapp.edited, "--only", "constraints")
    assert np.array_equal(outcome.results["constraints"]["x_constrained"], expected)
