"""LINCS against GROMACS, and the tool that reads GROMACS's files."""

from dataclasses import fields

import h5py
import numpy as np
import pytest

from helpers import FORMS, ROOT, relative_error
from miniapp_tools.cli import main
from miniapp_tools.model import BondedStep

INPUTS = [field.name for field in fields(BondedStep)]
SYSTEMS = [
    "water_oh",
    "water_triangles",
    "protein_hbonds",
    "protein_allbonds",
    "triclinic_peptide",
    "triclinic_peptide_rigid_water",
]


def read(path, group="/", names=INPUTS):
    with h5py.File(path) as file:
        return {name: file[group][name][()] for name in names}


@pytest.mark.parametrize("variant", ["parent", "best"])
@pytest.mark.parametrize(("order", "iterations"), [(4, 1), (6, 2), (32, 8)])
@pytest.mark.parametrize("system", SYSTEMS)
def test_matches_gromacs(miniapp, reference, system, order, iterations, variant):
    path = reference / "lincs" / f"{system}.h5"
    file = miniapp.write(
        {"kind": "constraints", "expansion_order": order, "iterations": iterations}, read(path)
    )
    found = miniapp.run(file, "--variant", variant).results["job"]
    expected = read(path, f"order{order}_iter{iterations}", ["x_constrained", "v_constrained", "virial"])
    assert np.abs(found["x_constrained"] - expected["x_constrained"]).max() < 1e-11
    assert np.abs(found["v_constrained"] - expected["v_constrained"]).max() < 1e-8
    assert relative_error(found["virial"], expected["virial"]) < 1e-9


@pytest.mark.parametrize("precision", ["double", "single"])
@pytest.mark.parametrize("system", SYSTEMS)
def test_replication_repeats_gromacs_answer(miniapp, reference, system, precision):
    path = reference / "lincs" / f"{system}.h5"
    file = miniapp.write({"kind": "constraints"}, read(path))
    found = miniapp.run(file, "--replicate", "3x2x2", "--variant", "all", "--precision", precision).results[
        "job"
    ]
    virial = read(path, "order4_iter1", ["virial"])["virial"]
    assert relative_error(found["virial"], 12 * virial) < (1e-9 if precision == "double" else 2e-3)


def test_a_bond_that_turns_too_far_gets_one_message_with_the_inputs_numbers(miniapp):
    datasets = read(FORMS, "workloads/constraints")
    datasets["x_unconstrained"][8] += np.cross(datasets["x_before"][8] - datasets["x_before"][6], [0, 0, 2])
    outcome = miniapp.run(
        miniapp.write({"kind": "constraints"}, datasets), "--replicate", "4x4x4", "--variant", "all", status=1
    )
    (note,) = outcome.workload["notes"]
    assert "atoms 6 and 8" in note
    assert "30 degrees" in note


def test_no_constraints_no_box_and_no_velocities_are_valid(miniapp):
    datasets = read(FORMS, "workloads/constraints", ["x_before", "x_unconstrained", "masses", "dt"])
    file = miniapp.write(
        {"kind": "constraints"}, datasets | {"constraint_pairs": [], "constraint_lengths": []}
    )
    found = miniapp.run(file, "--variant", "all").results["job"]
    assert np.array_equal(found["x_constrained"], datasets["x_unconstrained"])
    assert not found["virial"].any()


def convert(tmp_path, structure, topology, *options):
    assert (
        main(["constraints", str(structure), str(topology), *options, "-o", str(tmp_path / "made.h5")]) == 0
    )
    return read(tmp_path / "made.h5", "workloads/constraints")


def bonds(datasets):
    return {
        frozenset(pair): d
        for pair, d in zip(datasets["constraint_pairs"].tolist(), datasets["constraint_lengths"], strict=True)
    }


@pytest.mark.parametrize("suffix", ["gro", "pdb"])
def test_the_tool_derives_what_grompp_does(miniapp, reference, tmp_path, suffix):
    folder = reference / "lincs"
    made = convert(tmp_path, folder / f"peptide_water.{suffix}", folder / "peptide_water.top")
    expected = read(folder / "triclinic_peptide_rigid_water.h5")
    assert bonds(made) == pytest.approx(bonds(expected), abs=1e-12)
    assert made["masses"] == pytest.approx(expected["masses"], abs=1e-12)
    for name in ["x_before", "box"] + ["v_unconstrained"] * (suffix == "gro"):
        assert made[name] == pytest.approx(expected[name], abs=6e-4)
    miniapp.run(tmp_path / "made.h5")


TOPOLOGY = """; methanol and water
#define CO 0.143
[ atomtypes ]
opls_1  CT  6  12.011  0  A  0.35  0.27
OH  15.999  0  A  0.31  0.71
[ bondtypes ]
HC  CT  2  0.109  1e7
[ constrainttypes ]
OH  HO  1  0.0945
[ moleculetype ]
Methanol  3
[ atoms ]
1  opls_1  1  MOH  C   1  0
2  HC      1  MOH  H1  1  0  1.008
3  OH      1  MOH  O   1  0
4  HO      1  MOH  HO  1  0  1.008
[ bonds ]
1  2  2
1  3  1  CO  1e5
2  4  6  0.3  10  ; a restraint, not a bond
[ constraints ]
3  4  1
#include "water.itp"
[ molecules ]
Methanol  1
SOL       1
"""
WATER_ITP = """[ moleculetype ]
SOL  2
[ atoms ]
1  OW  1  SOL  OW   1  0  16
2  HW  1  SOL  HW1  1  0  1
3  HW  1  SOL  HW2  1  0  1
#ifndef FLEXIBLE
[ settles ]
1  1  0.1  0.1633
#endif
"""
POSITIONS = [
    [1, 1, 1],
    [0.964, 1.103, 1],
    [1.143, 1, 1],
    [1.173, 0.91, 1],
    [2, 2, 2],
    [2.1, 2, 2],
    [1.967, 2.094, 2],
]
GRO = "two molecules\n7\n{}   3.00000   3.00000   3.00000\n".format(
    "".join(f"    1MOL      X{n:5d}{x:8.3f}{y:8.3f}{z:8.3f}\n" for n, (x, y, z) in enumerate(POSITIONS, 1))
)


def write_sample(folder, topology=TOPOLOGY, saved=lambda text: text):
    for name, text in (("a.gro", GRO), ("a.top", topology), ("water.itp", WATER_ITP)):
        (folder / name).write_bytes(saved(text).encode())
    return folder / "a.gro", folder / "a.top"


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_tool_reads_each_way_of_giving_a_length(miniapp, tmp_path, saved):
    files = write_sample(tmp_path, saved=saved)
    held = {(0, 1): 0.109, (2, 3): 0.0945, (4, 5): 0.1, (4, 6): 0.1, (5, 6): 0.1633}
    made = convert(tmp_path, *files)
    assert bonds(made) == {frozenset(pair): d for pair, d in held.items()}
    assert made["masses"].tolist() == [12.011, 1.008, 15.999, 1.008, 16, 1, 1]
    assert made["x_before"] == pytest.approx(np.array(POSITIONS))
    assert bonds(convert(tmp_path, *files, "--bonds", "all-bonds")) == bonds(made) | {
        frozenset((0, 2)): 0.143
    }
    miniapp.run(tmp_path / "made.h5")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "HC  CT  2",
            "HC  CT  1",
            "[ bonds ] line '1 2 2': no positive length is given here or for the types CT and HC",
        ),
        ("3  4  1\n", "3  9  1\n", "has no atom 9"),
        ("SOL       1", "SOL       2", "has 7 atoms, but"),
        ("SOL       1", "ION       1", "name of a [ moleculetype ]"),
        ("water.itp", "absent.itp", "absent.itp"),
        ("3  4  1\n", "3  4  1\n4  3  1\n", "atoms 3 and 4 are constrained twice"),
    ],
)
def test_the_tool_names_what_is_wrong(tmp_path, capsys, old, new, message):
    structure, topology = write_sample(tmp_path, TOPOLOGY.replace(old, new))
    assert main(["constraints", str(structure), str(topology), "-o", str(tmp_path / "made.h5")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "made.h5").exists()


def test_the_shipped_protein_verifies_in_every_variant(miniapp):
    protein = ROOT / "inputs" / "protein.h5"
    with miniapp.edit(protein) as file:
        for group in file["workloads"].values():
            group.attrs["replicate"] = [2, 1, 1]
    outcome = miniapp.run(miniapp.edited, "--variant", "all")
    all_bonds, h_bonds = (one["problem"]["constraints"] for one in outcome.report["workloads"])
    assert all_bonds > h_bonds
    assert main(["check", str(miniapp.edited), str(miniapp.folder / "results.h5")]) == 0
