"""Self-consistent fields and dynamics: ABACUS's answers, and what is refused."""

import json
import re
import shutil

import ase.io
import numpy as np
import pytest

from helpers import MOLECULE, WATER, make_input, replace
from miniapp_tools.cli import main
from miniapp_tools.model import Needs
from miniapp_tools.recipes.pseudo_atom import built_in_species
from miniapp_tools.recipes.species_files import read_species

BOHR = 0.529177210903
CASES = [
    f"{system}_{basis}"
    for system in ("h2o_lda", "h2o_pbe", "water3_triclinic_pbe", "water8_pbe")
    for basis in ("lcao", "pw")
]


@pytest.mark.parametrize("case", CASES)
def test_the_reference_cases_match_abacus(miniapp, reference, tmp_path, case):
    expected = json.loads((reference / "dft" / case / "expected.json").read_text())
    kind = f"{expected['basis']}_scf"
    levels = expected["eigenvalues_occupied"] + [expected.get("eigenvalue_lowest_empty")] * (
        kind == "lcao_scf"
    )
    options = ["--species-dir", reference / "dft" / "species", "--xc", expected["xc"][:3].lower()]
    options += [
        "--ecut",
        2 * expected["ecutwfc_hartree"],
        "--grid",
        *expected["grid"],
        "--bands",
        len(levels),
    ]
    structure = (reference / "dft" / case / "structure.xyz").read_text()
    assert make_input(tmp_path, kind, *options, structure=structure) == 0

    results = miniapp.run(tmp_path / "a.h5").results[kind]
    assert results["energy"] == pytest.approx(expected["energy"]["total"], abs=2e-6 * expected["n_atoms"] / 3)
    assert results["eigenvalues"] == pytest.approx(levels, abs=1e-5)
    assert results["forces"] == pytest.approx(np.array(expected["forces"]), abs=1e-5)
    assert results["stress"] == pytest.approx(np.array(expected["stress"]), abs=1e-7)


def test_the_main_job_matches_abacus_and_passes_the_buyers_check(miniapp, tmp_path):
    outcome = miniapp.run(WATER, "--only", "lcao_scf,pw_scf,md")
    for workload in outcome.report["workloads"]:
        assert any(check["name"].startswith("stored") for check in workload["checks"])
        (kernel,) = workload["kernels"]
        split = kernel["breakdown"]
        parts = {part["name"]: part["seconds"] for part in split["parts"]}
        assert {"set_up", "eigensolver", "density", "potential"} < parts.keys()
        assert 0 < split["remainder"] == pytest.approx(split["seconds"] - sum(parts.values()))
        assert workload["figure_of_merit"]["for_users"] == {
            "value": pytest.approx(1 / kernel["seconds"]["median"]),
            "unit": "SCF iterations/s",
        }
    assert "remainder" in outcome.table

    check = ["check", str(WATER), str(tmp_path / "results.h5"), "--only", "lcao_scf,pw_scf,md"]
    assert main(check) == 0
    for name, results in outcome.results.items():
        for key, values in results.items():
            altered = np.array(values)
            altered.flat[-1] += 1e-4
            with miniapp.edit(tmp_path / "results.h5") as file:
                replace(file["workloads"][name], key, altered)
            assert main([*check[:2], str(miniapp.edited), *check[3:]]) == 1, (name, key)


@pytest.mark.parametrize("kind", ["lcao_scf", "pw_scf", "md"])
def test_the_variants_agree(miniapp, small, kind):
    parent, best = (miniapp.run(small[kind], "--variant", name).results[kind] for name in ("parent", "best"))
    for name, values in parent.items():
        assert best[name] == pytest.approx(values, abs=1e-7), name


def test_ase_opens_the_trajectory_and_finds_the_bonds_held(miniapp, small, tmp_path):
    results = miniapp.run(small["md"], "--trajectory", tmp_path / "md.xyz").results["md"]
    frames = ase.io.read(tmp_path / "md.xyz", ":")
    assert [str(frame.symbols) for frame in frames] == ["OH2"] * 4
    assert frames[-1].positions == pytest.approx(results["trajectory"][-1] * BOHR, abs=1e-7)
    assert np.abs(frames[-1].positions - frames[0].positions).max() > 5e-3
    bonds = np.array([frame.get_distances(0, [1, 2], mic=True) for frame in frames])
    assert bonds / bonds[0] == pytest.approx(1, abs=1e-7)
    assert results["max_bond_error"].shape == results["total_energy"].shape == (3,)
    assert results["total_energy"] == pytest.approx(results["initial_energy"], abs=1e-4)


def test_dynamics_needs_no_bonds_and_no_right_handed_cell(miniapp, tmp_path):
    energies = []
    for cell in ("3 0 0 0.3 3 0 0 0 3", "0.3 3 0 3 0 0 0 0 3"):
        hydrogen = f'2\nLattice="{cell}"\nH 0 0 0\nH 0.5 0.4 0.4\n'
        assert make_input(tmp_path, "md", "--steps", 2, "--dt", 0.1, structure=hydrogen) == 0
        results = miniapp.run(tmp_path / "a.h5").results["md"]
        assert results["max_bond_error"].tolist() == [0, 0]
        energies.append(results["total_energy"])
    assert energies[0] == pytest.approx(energies[1], abs=1e-8)


def test_dynamics_starts_at_the_temperature_asked_for(miniapp, small):
    start = miniapp.run(small["md"]).results["md"]["initial_energy"]
    kinetic = start - miniapp.run(small["lcao_scf"]).results["lcao_scf"]["energy"]
    assert kinetic == pytest.approx((9 - 3 - 2) / 2 * 300 / 315775.02, rel=1e-5)


@pytest.mark.parametrize("kind", ["lcao_scf", "pw_scf", "md"])
def test_an_scf_that_does_not_converge_says_so_and_fails(miniapp, small, kind):
    with miniapp.edit(small[kind]) as file:
        file["workloads"][kind].attrs["max_iterations"] = 2
    outcome = miniapp.run(miniapp.edited, status=1)
    assert "did not converge in 2 iterations" in outcome.table
    assert "figure_of_merit" not in outcome.workload


@pytest.mark.parametrize("kind", ["lcao_scf", "pw_scf"])
def test_a_fixed_number_of_iterations_need_not_converge(miniapp, small, kind):
    with miniapp.edit(small[kind]) as file:
        file["workloads"][kind].attrs["iterations"] = 3
    workload = miniapp.run(miniapp.edited, "--replicate", "1x2x1").workload
    assert (workload["problem"]["atoms"], workload["problem"]["bands"]) == (6, 8)
    assert [(kernel["name"], kernel["calls"]) for kernel in workload["kernels"]] == [("scf_iteration", 2)]


@pytest.mark.parametrize(
    ("kind", "name", "value", "message"),
    [
        ("lcao_scf", "atomic_numbers", [8, 8, 1], "odd or fractional electron count, 13"),
        (
            "pw_scf",
            "positions",
            [[0, 0, 0], [2, 0, 0], [2, 0, 0.1]],
            "atoms 1 and 2 are on top of each other",
        ),
        ("pw_scf", "species/O/pseudopotential/core_density", [0.0], "core_density"),
        ("pw_scf", "species/O/pseudopotential/angular_momenta", [4], "from 0 to 3"),
        ("lcao_scf", "@bands", 3, "3 bands cannot hold 8 electrons"),
        ("lcao_scf", "@bands", 24, "24 bands cannot be made from 23"),
        ("lcao_scf", "@cutoff", 100, "too small for a cutoff"),
        ("lcao_scf", "@cutoff", 1e-9, "cutoff is 1e-09 Ha, below the limit of 1"),
        ("lcao_scf", "cell", np.diag([0.9, 6, 6]), "0.9 bohr thick, but needs 1"),
        ("lcao_scf", "cell", 1.05 * np.eye(3), "too much work"),
        ("pw_scf", "@smearing", -0.01, "must be 0, or from"),
        ("lcao_scf", "@smearing", 0.01, "4 bands are all full"),
        ("pw_scf", "@bands", 5000, "5000 bands cannot be made from"),
        ("lcao_scf", "@xc", "b3lyp", "not one of: lda, pbe"),
        ("lcao_scf", "@replicate", [13, 13, 13], "eigenproblem of order 50531"),
        ("lcao_scf", "species/H/orbitals", np.zeros((3, 601)), "linearly dependent"),
        ("md", "constraint_lengths", [1.0, 1.0], "differ from the bonds"),
        ("md", "@dt", -1, "dt"),
    ],
)
def test_the_program_refuses_by_name(miniapp, small, kind, name, value, message):
    with miniapp.edit(small[kind]) as file:
        group = file["workloads"][kind]
        if name.startswith("@"):
            group.attrs[name[1:]] = value
        else:
            group.pop(name, None)
            group[name] = value
    done = miniapp.call(miniapp.edited)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.fixture(scope="module")
def written_species(tmp_path_factory):
    folder = tmp_path_factory.mktemp("species")
    assert main(["species", str(folder)]) == 0
    return folder


@pytest.mark.parametrize("z", [1, 8])
def test_written_species_read_back_the_same(written_species, z):
    needs = Needs.ORBITALS | Needs.PSEUDOPOTENTIAL
    built, read = built_in_species(z, needs), read_species(written_species, z, needs)
    assert (read.valence, read.angular_momenta) == (built.valence, built.angular_momenta)
    assert read.orbitals == pytest.approx(built.orbitals, abs=1e-14)
    for name, values in vars(built.pseudopotential).items():
        assert getattr(read.pseudopotential, name) == pytest.approx(values, abs=1e-13), name


def test_plane_waves_need_no_orbital_files(miniapp, small, written_species, tmp_path):
    for path in written_species.glob("*.upf"):
        shutil.copy(path, tmp_path)
    assert make_input(tmp_path, "pw_scf", "--species-dir", tmp_path) == 0
    energies = [
        miniapp.run(file).results["pw_scf"]["energy"] for file in (tmp_path / "a.h5", small["pw_scf"])
    ]
    assert energies[0] == pytest.approx(energies[1], abs=1e-9)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('core_correction="F"', 'core_correction=".true."', "has no PP_NLCC"),
        ('is_ultrasoft="F"', 'is_ultrasoft="T"', "ultrasoft"),
        ('pseudo_type="NC"', 'pseudo_type="PAW"', "PAW"),
        ('has_so="F"', 'has_so="T"', "spin-orbit"),
        ('number_of_proj="1"', 'number_of_proj="2"', "has no PP_BETA.2"),
        ("H 0.85 0.8", "O 0.85 0.8", "odd or fractional electron count, 13"),
        ("H 0.85 0.8 0.25", "H 3.5 0.5 0.3", "atoms [02] and [02] are on top of each other"),
    ],
)
def test_the_tool_refuses_by_name(written_species, tmp_path, capsys, old, new, message):
    for path in written_species.iterdir():
        (tmp_path / path.name).write_text(path.read_text().replace(old, new))
    assert (
        make_input(tmp_path, "lcao_scf", "--species-dir", tmp_path, structure=MOLECULE.replace(old, new)) == 2
    )
    assert re.search(message, capsys.readouterr().err)
    assert not (tmp_path / "a.h5").exists()
