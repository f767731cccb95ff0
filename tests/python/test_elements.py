"""Elements other than those of water, against ABACUS's answers for them."""

import json
from dataclasses import replace

import h5py
import numpy as np
import pytest

from helpers import make_input
from miniapp_tools.cli import main
from miniapp_tools.model import Needs
from miniapp_tools.recipes.pseudo_atom import built_in_species
from miniapp_tools.recipes.species_files import write_species

CASES = ["si8_upf1_lda_pw", "h2o_core_pbe_pw", "h2o_core_pbe_lcao", "h2o_g_orbitals_pbe_lcao"]
CASES += ["al4_smearing_pbe_pw", "al4_smearing_pbe_lcao"]
# ABACUS cuts each orbital's table where it falls below 1e-15, and gives a wrong density past that end.
# This case's f and g orbitals are cut so, which moves its answers by 1e-4. These are ABACUS 3.10.1's answers
# once the 63 values that are below 2e-15 in those two tails have been raised to 2e-15.
WITH_WHOLE_TABLES = {
    "h2o_g_orbitals_pbe_lcao": {
        "energy": {"total": -17.1435215144},
        "eigenvalues_occupied": [-0.88612716575, -0.44766772304, -0.29317208103, -0.22119977371],
        "forces": [
            [0.03113940382, 0.01152405384, 0.01001884663],
            [-0.00610588186, 0.00012972151, -0.01007183205],
            [-0.02503352195, -0.01165377535, 0.00005298543],
        ],
        "stress": [
            [4.435832e-05, 1.955664e-05, -5.09009e-06],
            [1.955664e-05, 1.745292e-05, 2.59261e-06],
            [-5.09009e-06, 2.59261e-06, -1.237869e-05],
        ],
    }
}
HYDROXYL = '2\nLattice="3 0 0 0 3 0 0 0 3"\nO 0 0 0\nH 1 0 0\n'


@pytest.mark.parametrize("case", CASES)
def test_a_reference_case_matches_abacus(miniapp, reference, tmp_path, case):
    folder = reference / "elements" / case
    expected = json.loads((folder / "expected.json").read_text()) | WITH_WHOLE_TABLES.get(case, {})
    kind, levels = f"{expected['basis']}_scf", expected["eigenvalues_occupied"]
    options = ["--kind", kind, "--species-dir", folder / "species", "--xc", case.split("_")[-2]]
    options += ["--ecut", 2 * expected["ecutwfc_hartree"], "--grid", *expected["grid"]]
    options += ["--bands", expected["bands"], "--smearing", expected["smearing"]]
    assert main(["dft", *map(str, [folder / "STRU", *options, "-o", tmp_path / "a.h5"])]) == 0

    results = miniapp.run(tmp_path / "a.h5").results[kind]
    assert results["energy"] == pytest.approx(expected["energy"]["total"], abs=1e-5 * expected["n_atoms"])
    assert results["eigenvalues"][: len(levels)] == pytest.approx(levels, abs=1e-5)
    assert results["forces"] == pytest.approx(np.array(expected["forces"]), abs=1e-5)
    assert results["stress"] == pytest.approx(np.array(expected["stress"]), abs=1e-7)


@pytest.mark.parametrize("kind", ["lcao_scf", "pw_scf", "md"])
def test_a_smearing_brings_empty_bands_and_allows_an_odd_electron_count(tmp_path, kind):
    assert make_input(tmp_path, kind, "--smearing", 0.02, structure=HYDROXYL) == 0
    with h5py.File(tmp_path / "a.h5") as file:
        attributes = file["workloads"][kind].attrs
        assert (attributes["smearing"], attributes["bands"]) == (0.02, 8)


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("pw_scf", [0.02, "--bands", 4], "4 bands are all full"),
        ("pw_scf", [-0.02], "invalid width"),
        ("grid_integration", [0.02], "--smearing is for"),
    ],
)
def test_a_smearing_that_cannot_work_is_refused(tmp_path, capsys, kind, options, cause):
    assert make_input(tmp_path, kind, "--smearing", *options) == 2
    assert cause in capsys.readouterr().err


def make_radical(folder, kind):
    """Hydroxyl has an odd electron, and its built-in oxygen gains a Gaussian core."""
    hydrogen, oxygen = (built_in_species(z, Needs.ORBITALS | Needs.PSEUDOPOTENTIAL) for z in (1, 8))
    core = 2 * np.exp(-4 * oxygen.pseudopotential.radii**2)
    write_species(folder, hydrogen)
    write_species(folder, replace(oxygen, pseudopotential=replace(oxygen.pseudopotential, core_density=core)))
    options = ["--species-dir", folder, "--smearing", 0.02, "--ecut", 150, "--grid", 48, 48, 48, "--steps", 2]
    assert make_input(folder, kind, *options, structure=HYDROXYL) == 0
    return folder / "a.h5"


# These are ABACUS 3.10.1's free energy, force on the oxygen, and stress along and across the bond.
@pytest.mark.parametrize(
    ("kind", "energy", "force", "stress"),
    [
        ("lcao_scf", -17.89321286, 0.06438941, [0.0008820633, 0.0004628218]),
        ("pw_scf", -18.01101452, 0.11027193, [9.14935e-05, 0.0002185815]),
    ],
)
def test_a_core_and_a_smearing_give_abacuss_answers(miniapp, tmp_path, kind, energy, force, stress):
    results = miniapp.run(make_radical(tmp_path, kind)).results[kind]
    assert results["energy"] == pytest.approx(energy, abs=2e-5)
    assert results["forces"][0] == pytest.approx([force, 0, 0], abs=1e-5)
    assert np.diag(results["stress"])[:2] == pytest.approx(stress, abs=1e-7)


def test_dynamics_with_a_core_and_a_smearing_keeps_its_free_energy(miniapp, tmp_path):
    results = miniapp.run(make_radical(tmp_path, "md")).results["md"]
    assert results["total_energy"] == pytest.approx(results["initial_energy"], abs=2e-5)


def test_a_long_metal_converges_and_too_few_bands_get_a_note(miniapp, tmp_path):
    shifts = np.random.default_rng(1).normal(scale=0.03, size=24)
    atoms = "".join(f"H {1.2 * n + shift} 0 0\n" for n, shift in enumerate(shifts))
    hydrogen = f'24\nLattice="28.8 0 0 0 1.2 0 0 0 1.2"\n{atoms}'
    options = ["--ecut", 16, "--smearing", 0.03]
    assert make_input(tmp_path, "pw_scf", *options, structure=hydrogen) == 0
    workload = miniapp.run(tmp_path / "a.h5").workload
    assert workload["kernels"][0]["calls"] < 25
    assert not any("highest band" in note for note in workload["notes"])
    assert make_input(tmp_path, "pw_scf", *options, "--bands", 13, structure=hydrogen) == 0
    assert any("highest band" in note for note in miniapp.run(tmp_path / "a.h5").workload["notes"])
