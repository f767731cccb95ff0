"""Structures and topologies as people save them give what the clean files do."""

import io
import re

import ase.io
import numpy as np
import pytest

from miniapp_tools.formats.fields import parse_numbers
from miniapp_tools.formats.gromacs.coordinates import read_coordinates
from miniapp_tools.formats.gromacs.topology import read_topology
from miniapp_tools.formats.tidy import tidy
from miniapp_tools.model import InputError
from miniapp_tools.recipes.systems import BOHR_IN_ANGSTROM, read_system
from test_constraints import GRO, POSITIONS, TOPOLOGY, WATER_ITP, write_sample

ANY_TEXT = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "lower case": str.lower,
}


def save(path, text):
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize(
    "saved",
    [
        *ANY_TEXT.values(),
        lambda text: "; made by hand\n" + text.replace("\n7\n", "\n7\n; atoms\n").rstrip() + " ; box",
        lambda text: text.replace("3.00000", "0.3D+01"),
        lambda text: text.replace("two molecules", ""),
        lambda text: text.replace("two molecules", "2"),
    ],
)
def test_a_gro_file(tmp_path, saved):
    x, _, box = read_coordinates(save(tmp_path / "a.GRO", saved(GRO)))
    assert (x, box) == (pytest.approx(np.array(POSITIONS)), pytest.approx(3 * np.eye(3)))


@pytest.mark.parametrize("saved", ANY_TEXT.values())
def test_a_pdb_file(tmp_path, saved):
    text = (
        "CRYST1   30.000   20.000   10.000  90.00  90.00  90.00 P 1           1\n"
        "ATOM      1  OW  SOL     1      20.370  17.440   5.250  1.00  0.00           O\nEND\n"
    )
    x, _, box = read_coordinates(save(tmp_path / "a.pdb", saved(text)))
    assert (x[0], box) == (pytest.approx([2.037, 1.744, 0.525]), pytest.approx(np.diag([3, 2, 1])))


def test_a_box_is_never_dropped_in_silence(tmp_path):
    with pytest.raises(InputError, match="needs 3 or 9 numbers"):
        read_coordinates(save(tmp_path / "a.gro", GRO.rstrip() + " 0.0\n"))


def test_utf_16_is_named(tmp_path):
    (tmp_path / "a.gro").write_text(GRO, encoding="utf-16")
    with pytest.raises(InputError, match="UTF-16"):
        read_coordinates(tmp_path / "a.gro")


def assert_is_the_sample(path):
    masses, pairs, lengths = read_topology(path, all_bonds=True)
    assert masses.tolist() == [12.011, 1.008, 15.999, 1.008, 16, 1, 1]
    assert pairs.tolist() == [[0, 1], [0, 2], [2, 3], [4, 5], [4, 6], [5, 6]]
    assert lengths.tolist() == [0.109, 0.143, 0.0945, 0.1, 0.1, 0.1633]


@pytest.mark.parametrize(
    "saved",
    [
        *ANY_TEXT.values(),
        lambda text: text.upper().replace("WATER.ITP", "water.itp"),
        lambda text: re.sub(r"(?m)^(.+)$", r"\t\1 ; a note's \\\n", text),
        lambda text: text.replace("0.1633", "\\\n 1.633D-1"),
        lambda text: '\ufeff#ifdef A\n#ifndef B\n#else\n#include "absent.itp"\n#endif\n#endif\n' + text,
    ],
)
def test_a_topology_and_its_includes(tmp_path, saved):
    assert_is_the_sample(write_sample(tmp_path, saved=saved)[1])


def test_includes_come_from_beside_the_topology_or_gmxlib_and_not_the_working_folder(tmp_path, monkeypatch):
    for name in ("job", "library", "elsewhere"):
        (tmp_path / name).mkdir()
    save(tmp_path / "elsewhere" / "water.itp", WATER_ITP.replace("0.1633", "0.2"))
    monkeypatch.chdir(tmp_path / "elsewhere")
    topology = write_sample(tmp_path / "job")[1]
    assert_is_the_sample(topology)
    (tmp_path / "job" / "water.itp").unlink()
    (tmp_path / "library" / "water.itp").write_bytes(f"; Å\n{WATER_ITP}".encode("latin-1"))
    monkeypatch.setenv("GMXLIB", str(tmp_path / "library"))
    assert_is_the_sample(topology)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('#include "a.top"', "a.top:1: a.top includes itself"),
        ("#endif", "a.top:1: '#endif' is no directive that fits here"),
        ("#if A > 1", "no directive that fits here"),
        ("#ifdef A", "has no #endif"),
    ],
)
def test_a_fault_of_preprocessing_is_named(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        read_topology(write_sample(tmp_path, f"{line}\n{TOPOLOGY}")[1], all_bonds=False)


STRUCTURES = {
    "a.xyz": '2\nLattice="4.0 0 0 0 5.0 0 0 0 6.0" Properties=species:S:1:pos:R:3 pbc="T T T"\n'
    "O 1.0 2.5 0.0\nH 2.0 2.5 1.5\n",
    "a.vasp": "title\n1.0\n4.0 0 0\n0 5.0 0\n0 0 6.0\nO H\n1 1\nDirect\n"
    "0.25 0.5 0.0\n0.5 0.5 0.25\n\n0 0 0\n0 0 0\n",
    "a.cif": "data_a\n_cell_length_a 4.0\n_cell_length_b 5.0\n_cell_length_c 6.0\n"
    "_cell_angle_alpha 90\n_cell_angle_beta 90\n_cell_angle_gamma 90\n"
    "loop_\n_atom_site_label\n_atom_site_fract_x\n_atom_site_fract_y\n_atom_site_fract_z\n"
    "O1 0.25 0.5 0.0\nH1 0.5 0.5 0.25\n",
}
EDITS = {
    **ANY_TEXT,
    "upper case": str.upper,
    "comments": lambda text: "# first\n" + text.replace("\nO", "\n# atoms\nO").rstrip() + " # last",
    "Fortran": lambda text: text.replace("5.0", "0.5D+01").replace(".5 ", ".5d0 "),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("name", STRUCTURES)
def test_a_periodic_structure(tmp_path, name, edit):
    system = read_system(save(tmp_path / name, EDITS[edit](STRUCTURES[name])), None)
    assert system.atomic_numbers.tolist() == [8, 1]
    assert system.cell * BOHR_IN_ANGSTROM == pytest.approx(np.diag([4, 5, 6]))
    assert system.positions * BOHR_IN_ANGSTROM == pytest.approx(np.array([[1, 2.5, 0], [2, 2.5, 1.5]]))


def test_a_cif_files_capitals_never_change_an_element(tmp_path):
    def elements(text):
        return ase.io.read(io.BytesIO(tidy(text, "cif").encode()), format="cif").get_chemical_symbols()

    labelled = STRUCTURES["a.cif"].replace("O1", "SI1").replace("H1", "ZN1")
    with pytest.raises(ValueError, match="SI1 may be S or Si"):
        elements(labelled)
    assert elements(labelled.replace("SI1", "Si1")) == ["Si", "Zn"]
    assert elements(labelled.replace("_label", "_type_symbol")) == ["Si", "Zn"]


def test_fortrans_numbers_in_species_files(tmp_path):
    values = parse_numbers(tmp_path, "PP_R", "1.5D-02 -2.0-100\n-100 3E+100 4.0+101")
    assert values.tolist() == [0.015, -2e-100, -100, 3e100, 4e101]
