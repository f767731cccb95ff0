"""Elements other than those of water, against ABACUS's answers for them."""

import json

import numpy as np
import pytest

from miniapp_tools.cli import main

CASES = ["si8_upf1_lda_pw", "h2o_core_pbe_pw", "h2o_core_pbe_lcao", "h2o_g_orbitals_pbe_lcao"]


@pytest.mark.parametrize("case", CASES)
def test_a_reference_case_matches_abacus(miniapp, reference, tmp_path, case):
    folder = reference / "elements" / case
    expected = json.loads((folder / "expected.json").read_text())
    kind, levels = f"{expected['basis']}_scf", expected["eigenvalues_occupied"]
    options = ["--kind", kind, "--species-dir", folder / "species", "--xc", case.split("_")[-2]]
    options += ["--ecut", 2 * expected["ecutwfc_hartree"], "--grid", *expected["grid"]]
    options += ["--bands", expected["bands"]]
    assert main(["dft", *map(str, [folder / "STRU", *options, "-o", tmp_path / "a.h5"])]) == 0

    results = miniapp.run(tmp_path / "a.h5").results[kind]
    assert results["energy"] == pytest.approx(expected["energy"]["total"], abs=1e-5 * expected["n_atoms"])
    assert results["eigenvalues"][: len(levels)] == pytest.approx(levels, abs=1e-5)
    assert results["forces"] == pytest.approx(np.array(expected["forces"]), abs=1e-5)
    assert results["stress"] == pytest.approx(np.array(expected["stress"]), abs=1e-7)
