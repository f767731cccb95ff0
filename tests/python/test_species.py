"""The built-in species, the shipped inputs, and the readers of species and structures."""

import h5py
import numpy as np
import pytest
from scipy.special import erf

from helpers import ROOT, WATER
from miniapp_tools.cli import main
from miniapp_tools.kinds import seeded
from miniapp_tools.kinds.orbitals import solid_harmonics
from miniapp_tools.recipes.pseudo_atom import ELEMENTS, PseudoAtom, built_in_species
from miniapp_tools.recipes.species_files import read_species


@pytest.mark.parametrize(("z", "eigenvalues"), [(1, [-0.233471]), (8, [-0.871362, -0.338381])])
def test_free_pseudo_atoms_have_the_all_electron_eigenvalues(z, eigenvalues):
    """The LDA values of NIST's atomic reference data (Kotochigova et al.)."""
    atom = PseudoAtom(ELEMENTS[z], radius=12, cutoff_ry=400)
    assert [energy for energy, _ in atom.states] == pytest.approx(eigenvalues, abs=2e-3)


@pytest.mark.parametrize(("z", "angular_momenta"), [(1, [0, 0, 1]), (8, [0, 0, 1, 1, 2])])
def test_built_in_orbitals_are_an_orthonormal_dzp_basis(z, angular_momenta):
    species = built_in_species(z)
    assert species.angular_momenta == angular_momenta
    overlaps = (species.orbitals * species.radii**2) @ species.orbitals.T * species.spacing
    assert overlaps * np.equal.outer(angular_momenta, angular_momenta) == pytest.approx(
        np.eye(len(overlaps)), abs=1e-9
    )
    assert species.orbitals[:, -1] == pytest.approx(0, abs=1e-9)


def test_seeded_numbers_are_splitmix64():
    assert seeded.bits(1234567, 2).tolist() == [6457827717110365317, 3203168211198807973]


def test_the_water_is_a_liquid_of_whole_molecules():
    with h5py.File(WATER) as file:
        cell, x = (file["workloads/grid_integration"][name][()] * 0.529177 for name in ("cell", "positions"))
    assert 8 * 18.015 / 0.602214 / np.linalg.det(cell) == pytest.approx(0.997, abs=1e-3)
    d = x[::3, None] - x
    distances = np.sort(np.linalg.norm(d - cell[0, 0] * np.rint(d / cell[0, 0]), axis=-1), axis=1)
    assert distances[:, 1:3] == pytest.approx(0.9572, abs=1e-4)
    assert ((distances[:, 3] > 1.5) & (distances[:, 3] < 2.4)).all()  # each oxygen accepts a hydrogen bond


def test_one_command_regenerates_the_inputs(tmp_path):
    def contents(path):
        found = {}
        with h5py.File(path) as file:
            file.visititems(
                lambda name, item: found.update(
                    {name: (str(dict(item.attrs)), item[()] if isinstance(item, h5py.Dataset) else 0)}
                )
            )
        return found

    assert main(["inputs", str(tmp_path)]) == 0
    assert {path.name for path in tmp_path.iterdir()} == {
        path.name for path in (ROOT / "inputs").iterdir() if not path.name.startswith("benchmark-")
    }
    for path in tmp_path.iterdir():
        assert path.stat().st_size < 2e6
        made, shipped = contents(path), contents(ROOT / "inputs" / path.name)
        assert made.keys() == shipped.keys()
        for name, (attributes, values) in shipped.items():
            assert made[name][0] == attributes
            assert np.abs(made[name][1] - values).max(initial=0) <= 1e-7 * np.abs(values).max(initial=0), name


R = 0.02 * np.arange(301)
ORBITALS = np.array([np.exp(-(R**2)), R * np.exp(-(R**2))])


def table(values):
    return "\n".join(
        " ".join(f"{value:.12e}" for value in values[n : n + 4]) for n in range(0, len(values), 4)
    )


ORB = f"""Element  He
Lmax  1
Number of Sorbital-->  1
Number of Porbital-->  1
SUMMARY  END

Mesh  301
dr  0.02
  Type  L  N
  0  0  0
{table(ORBITALS[0])}
  Type  L  N
  0  1  0
{table(ORBITALS[1])}
"""
MESH = np.geomspace(1e-4, 40, 900)
# An ion and its electrons that are Gaussians of widths 1/2 and 1, in Rydberg.
UPF = f"""<UPF version="2.0.1">
<PP_INFO> &input <free text> </PP_INFO>
<PP_HEADER element="He" pseudo_type="NC" z_valence="2.0"/>
<PP_MESH><PP_R>{table(MESH)}</PP_R></PP_MESH>
<PP_LOCAL>{table(-4 * erf(2 * MESH) / MESH)}</PP_LOCAL>
<PP_RHOATOM>{table(8 / np.sqrt(np.pi) * MESH**2 * np.exp(-(MESH**2)))}</PP_RHOATOM>
</UPF>
"""
XYZ = '1\nLattice="3 0 0 0 3 0 0 0 3" Properties=species:S:1:pos:R:3\nHe 0.1 0.2 0.3\n'


def write_files(folder, saved):
    for name, text in (("He_dzp.orb", ORB), ("he.UPF", UPF), ("H_other.orb", ""), ("a.xyz", XYZ)):
        (folder / name).write_bytes(saved(text).encode())


def make_input(folder, *options):
    arguments = ["--kind", "local_hamiltonian", "--species-dir", str(folder), "-o", str(folder / "a.h5")]
    return main(["dft", str(folder / "a.xyz"), *arguments, *options])


@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n\r\n",
        lambda text: text.replace("e+", "D+").replace("e-", "d-").replace("Mesh", "\nMESH"),
    ],
)
def test_species_files_as_users_save_them(miniapp, tmp_path, saved):
    write_files(tmp_path, saved)
    species = read_species(tmp_path, 2)
    assert (species.valence, species.spacing, species.angular_momenta) == (2, 0.02, [0, 1])
    assert species.orbitals == pytest.approx(ORBITALS, rel=1e-11)
    assert species.neutral_atom_potential[1:] == pytest.approx(
        2 * (erf(R) - erf(2 * R))[1:] / R[1:], abs=1e-5
    )
    assert make_input(tmp_path) == 0
    assert miniapp.run(tmp_path / "a.h5").workload["problem"] == {
        "atoms": 1,
        "bands": 1,
        "grid": [27, 27, 27],
    }


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ("Mesh  301", "Mesh  300", [], "radial function 1 has 301 values, not 300"),
        ("Porbital-->  1", "Porbital-->  2", [], "header does not match"),
        ("Element  He", "Element  Ne", [], "is for the element 'Ne', not He"),
        ('"NC"', '"US"', [], "not norm-conserving"),
        ('<UPF version="2.0.1">', "", [], "not a UPF file of version 2"),
        ("</UPF>", "", [], "not well-formed XML"),
        ("He 0.1", "Li 0.1", [], "needs exactly one .orb file for Li, but has none"),
        ('Lattice="3 0 0 0 3 0 0 0 3"', "", [], "has no periodic cell"),
        ("", "", ["--grid", "27", "26", "27"], "needs 27 x 27 x 27"),
        ("", "", ["--bands", "5"], "5 bands cannot be made from 4 orbitals"),
        ("", "", ["--ecut", "-1"], "--ecut"),
    ],
)
def test_the_tool_names_what_is_wrong(tmp_path, capsys, old, new, options, message):
    write_files(tmp_path, lambda text: text.replace(old, new))
    assert make_input(tmp_path, *options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "a.h5").exists()


def test_g_orbitals_are_read_and_h_orbitals_are_refused_by_name(tmp_path, capsys):
    write_files(tmp_path, lambda text: text.replace("Porbital", "Gorbital").replace("0  1  0", "0  4  0"))
    assert read_species(tmp_path, 2).angular_momenta == [0, 4]
    write_files(tmp_path, lambda text: text.replace("Porbital", "Horbital").replace("0  1  0", "0  5  0"))
    assert make_input(tmp_path) == 2
    assert "l = 5 is above the limit of 4" in capsys.readouterr().err


def test_the_g_harmonics_are_those_of_the_textbooks():
    """They are in the order m = 0, +1, -1, +2, ..., and those of odd m have a minus sign."""
    x, y, z = d = np.random.default_rng(1).normal(size=(3, 20))
    r2 = (d**2).sum(axis=0)
    factors = [
        -3 / 4 * np.sqrt(5 / 2) * z * (7 * z**2 - 3 * r2),
        3 / 8 * np.sqrt(5) * (7 * z**2 - r2),
        -3 / 4 * np.sqrt(35 / 2) * z,
        3 / 16 * np.sqrt(35),
    ]
    expected = [3 / 16 * (35 * z**4 - 30 * z**2 * r2 + 3 * r2**2)]
    for m, factor in enumerate(factors, 1):
        expected += [factor * ((x + 1j * y) ** m).real, factor * ((x + 1j * y) ** m).imag]
    assert solid_harmonics(4, d.T) == pytest.approx(np.array(expected) / np.sqrt(np.pi), abs=1e-11)
