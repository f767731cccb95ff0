import json
import os
import shutil

import numpy as np
import pytest

from helpers import EXECUTABLE, MPIRUN, REFERENCE, SIDE, Launched, Program, make_input
from miniapp_tools.cli import main
from miniapp_tools.model import System
from miniapp_tools.recipes.pseudo_atom import built_in_species

os.environ["MINIAPP_TUNE_SECONDS"] = "0"  # the tests of tuning ask for it


@pytest.fixture
def miniapp(tmp_path):
    return Program(EXECUTABLE, tmp_path)


@pytest.fixture
def on_ranks(miniapp):
    if not shutil.which(MPIRUN) or b"MPI_Init_thread" not in miniapp.executable.read_bytes():
        pytest.skip("the build has no MPI, or there is no mpirun")
    return lambda ranks: Launched(miniapp.executable, miniapp.folder, ranks)


@pytest.fixture
def reference():
    if not REFERENCE.is_dir():
        pytest.skip(f"the parents' answers are not in {REFERENCE}; set MINIAPP_REFERENCE")
    return REFERENCE


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The molecule's input of each kind."""
    files = {}
    for kind in ("lcao_scf", "pw_scf", "md"):
        folder = tmp_path_factory.mktemp(kind)
        assert make_input(folder, kind, "--steps", 3) == 0
        files[kind] = folder / "a.h5"
    return files


@pytest.fixture(scope="module")
def system():
    """Makes a cube with an oxygen and up to two hydrogens at the given positions."""
    species = {z: built_in_species(z) for z in (1, 8)}
    return lambda x: System(SIDE * np.eye(3), np.array(x, float), np.array([8, 1, 1][: len(x)]), species)


@pytest.fixture
def compare(tmp_path, capsys):
    """Gives the JSON and the table, or else the refusal."""

    def call(*arguments, status=0):
        words = []
        for n, argument in enumerate(arguments):
            path = tmp_path / f"r{n}.json"
            if isinstance(argument, dict | bytes):
                path.write_bytes(argument if isinstance(argument, bytes) else json.dumps(argument).encode())
            words.append(str(path if isinstance(argument, dict | bytes) else argument))
        output = tmp_path / "scores.json"
        output.unlink(missing_ok=True)
        assert main(["compare", *words, "--json", str(output)]) == status
        printed = capsys.readouterr()
        if status == 2:
            assert (printed.out, output.exists(), printed.err.count("\n")) == ("", False, 1)
            return printed.err
        return {**json.loads(output.read_text()), "table": printed.out}

    return call
