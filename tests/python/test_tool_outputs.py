"""No option of the tools destroys a file that is not of its kind."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

from helpers import MOLECULE, ROOT
from miniapp_tools.cli import main

REPORT = ROOT / "reports" / "small-h100.json"
COMPARE = ["compare", str(REPORT), str(REPORT)]
# Each command line writes the file that ends it.
WRITERS = {
    "input": ["dft", "a.xyz", "--kind", "grid_integration", "-o", "out"],
    **{kind: [*COMPARE, f"--{kind}", "out"] for kind in ("html", "svg", "csv", "json")},
}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.xyz").write_text(MOLECULE)


def assert_keeps(name, contents, command, capsys):
    Path(name).write_bytes(contents)
    assert main(command) == 2
    assert "so it is kept" in capsys.readouterr().err
    assert Path(name).read_bytes() == contents


def test_each_output_replaces_its_own_kind_and_no_other(capsys):
    with h5py.File("results.h5", "w") as file:
        file.attrs.update(format="miniapp-results", format_version=1)
    files = {
        "results": Path("results.h5").read_bytes(),
        "report": REPORT.read_bytes(),
        "page": b"<!DOCTYPE html><title>Home</title>",
        "drawing": b'<svg xmlns="http://www.w3.org/2000/svg"/>',
    }
    for kind, command in WRITERS.items():
        Path("out").write_bytes(b"")
        assert (main(command), main(command)) == (0, 0)
        files[kind] = Path("out").read_bytes()
    for kind, command in WRITERS.items():
        for other in files.keys() - {kind}:
            assert_keeps("out", files[other], command, capsys)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("out", ["constraints", "a.xyz", "a.xyz", "-o", "out"]),
        ("out", ["gauge", "a.xyz", "-o", "out"]),
        ("forms.h5", ["inputs", "."]),
        ("benchmark-large.h5", ["inputs", ".", "--benchmarks"]),
        ("O.upf", ["species", "."]),
        ("O.orb", ["species", "."]),
    ],
)
def test_a_users_file_stops_a_command_before_it_writes_any(name, command, capsys):
    assert_keeps(name, b"------\nElement O\n", command, capsys)
    assert {path.name for path in Path().iterdir()} == {"a.xyz", name}


def test_the_species_can_be_written_again():
    assert (main(["species", "."]), main(["species", "."])) == (0, 0)


def test_a_sweeps_scores_do_not_replace_one_of_its_reports(capsys):
    program = Path("program")
    program.write_text(f'#!/bin/sh\ncp "{shutil.copy(REPORT, "made.json")}" "$4"\n')
    program.chmod(0o755)
    options = ["--program", "program", "--threads", "1,2", "--json", "runs/threads-2.json"]
    assert main(["sweep", "a.xyz", *options]) == 2
    assert "never overwritten" in capsys.readouterr().err
    assert Path("runs/threads-2.json").read_bytes() == REPORT.read_bytes()


def test_a_private_output_stays_private():
    Path("out").touch(0o600)
    assert main(WRITERS["json"]) == 0
    assert Path("out").stat().st_mode & 0o777 == 0o600


def test_a_log_that_takes_standard_output_is_added_to():
    Path("log").write_text("earlier\n")
    Path("out").symlink_to("/dev/stdout")
    with Path("log").open("a") as log:
        tools = Path(sys.executable).with_name("miniapp-tools")
        subprocess.run([tools, *WRITERS["json"]], stdout=log, check=True)
    earlier, _, rest = Path("log").read_text().partition("\n")
    scores, end = json.JSONDecoder().raw_decode(rest)
    assert (earlier, scores["scores"], rest[end:].split()[0]) == ("earlier", [1, 1], "Reports")
