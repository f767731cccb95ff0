"""Validation finds whatever the run would refuse or never finish, so a dry run refuses it too."""

import h5py
import numpy as np
import pytest

from helpers import FORMS, ROOT, replace
from miniapp_tools.cli import main

UNIT_LINKS = np.zeros((2, 2, 2, 4, 4, 3, 3, 2)) + np.stack([np.eye(3), np.zeros((3, 3))], axis=-1)
LATTICE = {"kind": "covariant_derivative", "extents": [4, 2, 2, 2]}


def refusal(miniapp, file, *options):
    line = miniapp.refusal(file, "--dry-run", *options)
    assert miniapp.refusal(file, *options) == line
    return line


def molecule(miniapp, kind, attributes, **datasets):
    """Writes a workload of forms.h5, by default with three atoms in a cube of 8 bohr."""
    positions = [[0.3, 0.2, 0.1], [1.7, 1.3, 0.1], [-1.1, 1.3, 0.1]]
    with miniapp.edit(FORMS) as file:
        group = file[f"workloads/{kind}"]
        del group["expected"]
        group.attrs.update({"grid": [24] * 3} | attributes)
        own = {"atomic_numbers": [8, 1, 1], "positions": positions, "cell": 8 * np.eye(3)}
        for name, values in (own | datasets).items():
            replace(group, name, values)
    return miniapp.edited


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"k_point": [1000.25, 0, 0]}, "the k-point (1000.25, 0, 0) is not within 1000 reciprocal"),
        ({"k_point": [400, 0, 0], "replicate": [3, 1, 1]}, "after replication, the k-point (1200, 0, 0)"),
        ({"cutoff": 0.01, "k_point": [0.5] * 3}, "no plane wave lies within a cutoff of 0.01 Ha"),
        # Twice the sphere spans 5.9 indices of one cell, and 17.7 of three.
        ({"cutoff": 2.68, "grid": [11] * 3, "replicate": [3, 1, 1]}, "needs at least 35 x 11 x 11"),
    ],
)
def test_plane_waves_that_cannot_be_made(miniapp, attributes, cause):
    file = molecule(miniapp, "local_hamiltonian", {"cutoff": 5.0} | attributes)
    assert cause in refusal(miniapp, file)


@pytest.mark.parametrize(
    ("kind", "attributes", "datasets", "cause"),
    [
        ("grid_integration", {}, {"cell": 1.05 * np.eye(3)}, "orbitals overlap at each point"),
        ("grid_integration", {"grid": [100] * 3}, {"cell": 2 * np.eye(3)}, "cover 180 cells"),
        (
            "grid_integration",
            {},
            {"cell": 100 * np.eye(3), "atomic_numbers": [8] * 500, "positions": np.ones((500, 3))},
            "6500 orbitals are centred in one cube",
        ),
        ("local_hamiltonian", {}, {"cell": 0.5 * np.eye(3)}, "neutral-atom potentials overlap at each point"),
    ],
)
def test_cells_that_would_take_for_ever(miniapp, kind, attributes, datasets, cause):
    line = refusal(miniapp, molecule(miniapp, kind, attributes, **datasets))
    assert "too much work" in line
    assert cause in line


def test_a_series_that_would_take_for_ever(miniapp):
    with miniapp.edit(FORMS) as file:
        file["workloads/constraints"].attrs.update(expansion_order=999, iterations=999)
    assert "too much work: expansion_order and iterations make 1000000 terms" in refusal(
        miniapp, miniapp.edited
    )


@pytest.mark.parametrize("file", sorted((ROOT / "inputs").glob("*.h5")), ids=lambda file: file.name)
def test_the_shipped_inputs_are_within_the_limits(miniapp, file):
    assert miniapp.call(file, "--dry-run", "--variant", "all").returncode == 0


def test_replication_adds_no_work_to_a_point(miniapp):
    arguments = ["--dry-run", "--only", "grid_integration", "--replicate", "1000x1000x1000"]
    assert miniapp.call(FORMS, *arguments).returncode == 0


@pytest.mark.parametrize("kind", ["grid_integration", "local_hamiltonian"])
def test_an_atom_too_far_to_be_placed(miniapp, kind):
    positions = [[0, 0, 0], [0, -2e7, 0], [1, 1, 1]]
    file = molecule(miniapp, kind, {"grid": [90] * 3}, cell=30 * np.eye(3), positions=positions)
    assert "positions: atom 1 lies 2e+07 bohr away, and the limit is 1e+07" in refusal(miniapp, file)


def triangle(miniapp, longest):
    x = [[0, 0, 0], [0.125, 0.088, 0], [0.25, 0, 0]]
    datasets = {"x_before": x, "x_unconstrained": x, "masses": [12] * 3, "dt": 0.002}
    bonds = {"constraint_pairs": [(0, 1), (1, 2), (0, 2)], "constraint_lengths": [0.153, 0.153, longest]}
    return miniapp.write({"kind": "constraints"}, datasets | bonds)


def test_a_triangle_that_cannot_close(miniapp, capsys):
    assert miniapp.call(triangle(miniapp, 0.306), "--dry-run").returncode == 0
    file = triangle(miniapp, 0.32)
    assert "atoms 0, 2 and 1 cannot form a triangle, because 0.32 is more than" in refusal(miniapp, file)

    with h5py.File(miniapp.folder / "results.h5", "w") as results:
        results.attrs.update(format="miniapp-results", format_version=1)
        results.create_group("workloads/job").attrs["kind"] = "constraints"
    assert main(["check", str(file), str(miniapp.folder / "results.h5")]) == 2
    assert "cannot form a triangle" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("link", "link_reals", "precision", "cause"),
    [
        (np.zeros((3, 3)), 18, "double", "is far from unitary"),
        (1e200 * np.eye(3), 18, "double", "is far from unitary"),
        (1.1 * np.eye(3), 18, "half", "cannot be rebuilt from 18 reals in half precision"),
        (np.diag([1, 1, -1]), 12, "single", "cannot be rebuilt from 12 reals"),
        ([[0, 1, 0], [1, 0, 0], [0, 0, -1]], 8, "double", "cannot be rebuilt from 8 reals"),
    ],
)
def test_a_link_that_cannot_be_used(miniapp, link, link_reals, precision, cause):
    links = UNIT_LINKS.copy()
    links[1, 0, 1, 3, 2, :, :, 0] = link
    file = miniapp.write(LATTICE | {"link_reals": link_reals}, {"links": links})
    assert f"the z link of site (3, 1, 0, 1) {cause}" in refusal(miniapp, file, "--precision", precision)


@pytest.mark.parametrize(
    ("path", "name", "cause"),
    [
        ("workloads/grid_integration/expected", "energy", "a stored answer must be a dataset"),
        ("workloads/grid_integration/expected", "tolerance", "unknown attribute"),
        ("workloads/grid_integration/species", "spacing", "unknown attribute"),
        ("workloads", "replicate", "unknown attribute"),
    ],
)
def test_an_attribute_that_nothing_would_read(miniapp, path, name, cause):
    with miniapp.edit(FORMS) as file:
        file[path].attrs[name] = 2
    line = refusal(miniapp, miniapp.edited)
    assert f"/{path}/{name}: " in line
    assert cause in line
