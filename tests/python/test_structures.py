"""Periodic structures give the right elements on whole sites, or are refused by name."""

import gzip

import ase.io
import numpy as np
import pytest
from ase.build import bulk

from miniapp_tools.formats.structures.any_format import read_structure
from miniapp_tools.model import InputError, InputWarning

CELL = "CRYST1    5.000    6.000    7.000  90.00  90.00  90.00 P 1           1\n"


@pytest.fixture
def read(tmp_path):
    def call(name, text):
        (tmp_path / name).write_text(text)
        return read_structure(tmp_path / name)

    return call


def atom(name, residue="LIG", x=1.0, location=" ", occupancy=1.0, element="", number=1):
    """The name has its four columns."""
    place = f"{x:8.3f}   2.000   3.000{occupancy:6.2f}  0.00"
    return f"HETATM    1 {name}{location}{residue:>3}  {number:4d}    {place}{element:>12}\n"


NAMED = [
    (" CA ", "GLY", "C"),
    ("CA  ", "GLY", "C"),
    ("CA  ", "CA", "Ca"),
    (" NA ", "NA", "Na"),
    (" CL ", "CL-", "Cl"),
    ("HG11", "VAL", "H"),
    ("1HE2", "GLN", "H"),
    (" OW ", "SOL", "O"),
    (" Cl1", "LIG", "Cl"),
    ("ZN  ", "ION", "Zn"),
]


@pytest.mark.filterwarnings("error")
def test_a_name_and_its_residue_tell_the_element(read):
    expected = [element for *_, element in NAMED]
    assert (
        list(read("a.pdb", CELL + "".join(atom(name, residue) for name, residue, _ in NAMED)).symbols)
        == expected
    )
    lines = [f"    1{residue:<5}{name:>5}    1   0.100   0.200   0.300\n" for name, residue, _ in NAMED]
    found = read("a.gro", f"title\n{len(lines)}\n{''.join(lines)}0.5 0.6 0.7\n")
    assert list(found.symbols) == expected
    assert (found.positions[0], found.cell[:]) == (
        pytest.approx([1, 2, 3]),
        pytest.approx(np.diag([5, 6, 7])),
    )


def test_a_pdb_files_columns_decide_what_is_left(read):
    text = CELL + atom(" CA ", element="CA") + atom(" NA ", "HEM") + atom("FE  ", "HEM") + atom("HO12")
    with pytest.warns(InputWarning, match="NA of HEM as N, FE of HEM as Fe"):
        assert list(read("a.pdb", text).symbols) == ["Ca", "N", "Fe", "H"]


def test_a_residue_keeps_its_first_location(read):
    text = CELL + atom(" N  ", occupancy=0)
    for number, labels in ((1, "AB"), (2, "CB")):
        for x, label in enumerate(labels, 2 * number):
            text += atom(" O  ", x=x, location=label, occupancy=0.5, number=number)
    with pytest.warns(InputWarning, match="2 atoms in alternate locations"):
        assert read("a.pdb", text).positions[:, 0].tolist() == [1, 2, 4]


@pytest.mark.parametrize("end", ["END\n", "ENDMDL\n"])
def test_the_last_frame_comes_with_its_own_cell(tmp_path, end):
    text = CELL + atom(" O  ") + end + CELL.replace("5.000", "5.500") + atom(" O  ", x=1.5) + end
    (tmp_path / "a.pdb.gz").write_bytes(gzip.compress(text.encode()))
    found = read_structure(tmp_path / "a.pdb.gz")
    assert (found.positions.tolist(), found.cell[0, 0]) == ([[1.5, 2, 3]], 5.5)


def cif(symmetry, rows, columns="label fract_x fract_y fract_z", cell=(5, 5, 5, 90, 90, 90)):
    tags = [f"length_{axis}" for axis in "abc"] + [f"angle_{name}" for name in ("alpha", "beta", "gamma")]
    lines = [
        "data_a",
        *(f"_cell_{tag} {value}" for tag, value in zip(tags, cell, strict=True)),
        symmetry,
        "loop_",
    ]
    return "\n".join([*lines, *(f"_atom_site_{column}" for column in columns.split()), rows, ""])


def named(group):
    return f"_symmetry_space_group_name_H-M '{group}'"


def distances(atoms):
    return np.sort(atoms.get_all_distances(mic=True), axis=None)


@pytest.mark.parametrize(
    ("text", "crystal"),
    [
        (cif(named("F m -3 m"), "Na1 0 0 0\nCl1 0.5 0.5 0.5"), bulk("NaCl", "rocksalt", 5, cubic=True)),
        (cif("_space_group_IT_number 229", "Fe1 0 0 0\nFe2 0.5 0.5 0.5"), bulk("Fe", "bcc", 5, cubic=True)),
        (cif(named("F d -3 m :1"), "Si 0 0 0"), bulk("Si", "diamond", 5, cubic=True)),
        (cif(named("F d -3 m :2"), "Si 0.125 0.125 0.125"), bulk("Si", "diamond", 5, cubic=True)),
        (
            cif(named("P 63/m m c"), "Mg 0.333(1) 0.667 0.25", cell=(3, 3, 5, 90, 90, 120)),
            bulk("Mg", "hcp", 3, c=5),
        ),
        (
            cif(
                "loop_\n_symmetry_equiv_pos_as_xyz\nx,y,z\n'1/2+x, 1/2+y, 1/2+z'",
                "X1 SI4+\n0 0 0 ?",
                "label type_symbol fract_x fract_y fract_z occupancy",
            ),
            bulk("Si", "bcc", 5, cubic=True),
        ),
        (
            cif("", "Cs 0 0 0\nCl 2.5 2.5 2.5", "label Cartn_x Cartn_y Cartn_z"),
            bulk("CsCl", "cesiumchloride", 5),
        ),
    ],
)
def test_a_cifs_symmetry_fills_the_cell(read, text, crystal):
    found = read("a.cif", text)
    assert sorted(found.symbols) == sorted(crystal.symbols)
    assert distances(found) == pytest.approx(distances(crystal), abs=5e-3)


def test_a_triclinic_cif_that_ase_wrote(tmp_path):
    cell = [4, 5, 6, 80, 95, 105]
    written = ase.Atoms("OHSi", scaled_positions=np.arange(9).reshape(3, 3) / 10, cell=cell, pbc=True)
    ase.io.write(tmp_path / "a.cif", written)
    found = read_structure(tmp_path / "a.cif")
    assert list(found.symbols) == list(written.symbols)
    assert found.positions == pytest.approx(written.positions)


OCCUPIED = "label fract_x fract_y fract_z occupancy"
XYZ = '1\nLattice="3 0 0 0 3 0 0 0 3" Properties=species:S:1:pos:R:3:occupancy:R:1\nO 0 0 0 0.5\n'


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.cif", cif("", "O1 0 0 0 1\nH1 0.2 0 0 0.5", OCCUPIED), "H1 has an occupancy of 0.5"),
        ("a.cif", cif(named("F d -3 m"), "Si 0 0 0"), "two origins"),
        ("a.cif", cif(named("Q 7"), "Si 0 0 0"), "'Q 7' is unknown"),
        ("a.cif", cif("", "Si 0 ? 0"), "a position that is a number"),
        ("a.cif", cif("", "Wat1 0 0 0"), "'Wat1' is no element"),
        ("a.cif", cif("", "CA1\n0 0 0"), "may be C or Ca"),
        ("a.pdb", CELL + atom(" O  ", occupancy=0.5), "O in line 2 has an occupancy of 0.5"),
        ("a.pdb", CELL + atom(" O  ", location="A", occupancy=0.5), "occupancy of 0.5"),
        ("a.pdb", CELL + atom("CA  ") + atom("C   "), "CA of LIG may be C or Ca"),
        ("a.pdb", CELL + atom(" SOD", "SOD"), "SOD of SOD names no element"),
        ("a.pdb", CELL + atom(" MW ", "SOL"), "MW of SOL names no element"),
        ("a.pdb", CELL + atom(" O  ") + "\ufeff" + atom(" H  "), "a.pdb:3: a character that cannot be seen"),
        ("a.pdb", CELL.replace("P 1 ", "P 21") + atom(" O  "), "space group P 21"),
        ("a.pdb", CELL + 2 * atom(" O  ") + "END\n" + atom(" H  "), "differ in size"),
        ("a.gro", "\n1\n    1ION     NA    1   0.100   0.200   0.300\n1 1 1\n", "NA of ION may be N or Na"),
        ("a.xyz", XYZ, "occupancy of 0.5"),
    ],
)
def test_a_structure_in_doubt_is_refused_by_name(read, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read(name, text)
