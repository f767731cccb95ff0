"""The scripts that time the real codes."""

import subprocess
import sys

import h5py
import numpy as np

from helpers import ROOT


def bonds_across_the_box(path):
    with h5py.File(path) as file:
        group = file["workloads/constraints"]
        x, (first, second) = group["x_before"][()], group["constraint_pairs"][()].T
        return np.count_nonzero(np.rint((x[first] - x[second]) / np.diag(group["box"])).any(axis=1))


def test_the_problem_that_gromacs_gets_has_whole_molecules_and_verifies(miniapp, tmp_path):
    water, whole = ROOT / "inputs" / "water.h5", tmp_path / "whole.h5"
    script = ROOT / "tools" / "peers" / "gromacs_lincs.py"
    subprocess.run([sys.executable, script, water, "constraints", "--save-whole", whole], check=True)
    assert (bonds_across_the_box(water), bonds_across_the_box(whole)) == (4, 0)
    done = miniapp.call(whole, "--repeat", 1)
    assert done.returncode == 0, done.stdout + done.stderr
