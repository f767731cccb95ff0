"""ABACUS's STRU files give the atoms that they describe, and choose the species' files."""

import shutil

import ase.io
import h5py
import numpy as np
import pytest

from miniapp_tools.cli import main
from miniapp_tools.formats.structures.any_format import read_structure
from miniapp_tools.model import InputError
from test_saved_files import ANY_TEXT, save

BOHR = 0.529177210903
STRU = """ATOMIC_SPECIES
O 15.999 O_chosen.upf upf201
H1 1.008 H.upf // A label may end in a number.
H2 2.014 H.upf

NUMERICAL_ORBITAL
./library//orbitals/O.orb
H.orb
H.orb

LATTICE_CONSTANT
2.0  # bohr

LATTICE_VECTORS
4 0 0
1 5 0
0 0 6

ATOMIC_POSITIONS
{kind}

O
0.0
1
{0} 1 1 1

H1
0.0
2
{1} m 0 0 1 v 0.1 0.2 0.3
{2}

H2
0.0
0
"""
CELL = np.array([[8.0, 0, 0], [2, 10, 0], [0, 0, 12]])
POSITIONS = np.array([[3.0, 5, 3], [4.2, 1, -1.2], [11, 5, 6]])
COORDINATES = {
    "Direct": [[0.25, 0.5, 0.25], [0.5, 0.1, -0.1], [1.25, 0.5, 0.5]],
    "Cartesian": POSITIONS / 2,
    "Cartesian_au": POSITIONS,
    "Cartesian_angstrom": POSITIONS * BOHR,
    "Cartesian_angstrom_center_xz": (POSITIONS - [5, 0, 6]) * BOHR,
    "Cartesian_angstrom_center_xyz": (POSITIONS - [5, 5, 6]) * BOHR,
}


def stru(kind="Direct"):
    return STRU.format(*(" ".join(map(str, row)) for row in COORDINATES[kind]), kind=kind)


def assert_is_the_sample(path):
    atoms = read_structure(path)
    assert list(atoms.symbols) == ["O", "H", "H"]
    assert (atoms.cell[:] / BOHR, atoms.positions / BOHR) == (pytest.approx(CELL), pytest.approx(POSITIONS))


@pytest.mark.parametrize("kind", COORDINATES)
def test_every_kind_of_coordinates(tmp_path, kind):
    assert_is_the_sample(save(tmp_path / "STRU", stru(kind)))


@pytest.mark.parametrize("saved", [*ANY_TEXT.values(), lambda text: text.replace("CONSTANT\n", "CONSTANT ")])
def test_the_contents_tell_the_format_however_they_are_saved(tmp_path, saved):
    assert_is_the_sample(save(tmp_path / "STRU_ION_D", saved(stru())))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.0\n2\n", "0.0\n1\n", "needs H2, a magnetic moment"),
        ("0.0\n0\n", "0.0\n3\n", "so many atoms do not follow"),
        ("0.0\n0\n", "0.0\n0\n0.1 0.1 0.1\n", "after the last atom"),
        ("LATTICE_VECTORS", "LATTICE_PARAMETERS", "has no LATTICE_VECTORS"),
        ("0 0 6\n", "", "three lines"),
        ("2.0  #", "2,0  #", "STRU:12: .*'2,0' is not a number"),
        ("Direct", "Crystal", "must be Direct"),
        ("H1", "H_empty", "orbitals with no atom"),
        ("H1", "Q", "'Q' is no element"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read_structure(save(tmp_path / "STRU", stru().replace(old, new)))


def test_the_files_that_it_names_are_chosen_from_a_library(tmp_path, capsys):
    def valence_of_oxygen():
        options = ["--kind", "lcao_scf", "--species-dir", str(tmp_path), "-o", str(tmp_path / "a.h5")]
        assert main(["dft", str(save(tmp_path / "STRU", stru())), *options]) == 0
        with h5py.File(tmp_path / "a.h5") as file:
            return file["workloads/lcao_scf/species/O"].attrs["valence"]

    assert main(["species", str(tmp_path)]) == 0
    assert valence_of_oxygen() == 6
    assert "has no O_chosen.upf, which the structure names, so O.upf is used" in capsys.readouterr().err
    chosen = shutil.copy(tmp_path / "O.upf", tmp_path / "O_chosen.upf")
    chosen.write_text(chosen.read_text().replace('z_valence="6', 'z_valence="8'))
    assert valence_of_oxygen() == 8
    assert capsys.readouterr().err == ""


def test_the_references_structures_agree_with_their_xyz_files(reference):
    paths = [path for path in reference.glob("*/*/STRU") if path.with_name("structure.xyz").exists()]
    assert paths
    for path in paths:
        found, expected = read_structure(path), ase.io.read(path.with_name("structure.xyz"))
        by_element = np.argsort([list(found.symbols).index(one) for one in expected.symbols], kind="stable")
        assert list(found.symbols) == list(expected[by_element].symbols)
        assert found.cell[:] == pytest.approx(expected.cell[:], abs=1e-7)
        assert found.positions == pytest.approx(expected.positions[by_element], abs=1e-7)
