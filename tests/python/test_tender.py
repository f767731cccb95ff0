"""A buyer's own problem needs a run, and the run rules' commands work as they are written."""

import json
import os
import re
import shutil
import subprocess
import sys
import zlib
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pytest

from helpers import EXECUTABLE, FORMS, ROOT, TINY, WATER, Program, replace
from miniapp_tools.cli import main

QUICK = ("constraints_water", "grid_integration", "lcao_scf", "reduction_sum")


def tools(*words):
    return main([*map(str, words)])


def names_of(path, kind=None):
    with h5py.File(path) as file:
        return [name for name, group in file["workloads"].items() if kind in (None, group.attrs["kind"])]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A tender's problem, and two runs of it that add up in different orders."""
    folder = tmp_path_factory.mktemp("tender")
    assert tools("tender", TINY, "--seed", 7, "-o", folder / "tender.h5") == 0
    for name, variant in (("mine", "parent"), ("theirs", "best")):
        Program(EXECUTABLE, folder).run(folder / "tender.h5", "--variant", variant)
        (folder / "results.h5").rename(folder / f"{name}.h5")
    return folder


@pytest.fixture
def check(own, capsys):
    def call(results, *options, status):
        arguments = own / "tender.h5", results, "--reference", own / "mine.h5", *options
        assert tools("check", *arguments) == status
        return "".join(capsys.readouterr())

    return call


@pytest.mark.parametrize("source", [WATER, FORMS], ids=lambda path: path.name)
def test_a_tender_has_the_same_cost_and_other_answers(miniapp, tmp_path, source):
    assert tools("tender", source, "--seed", 2**64 - 1, "-o", tmp_path / "tender.h5") == 0
    with h5py.File(tmp_path / "tender.h5") as file:
        assert not any("expected" in group for group in file["workloads"].values())
    before, after = miniapp.run(source), miniapp.run(tmp_path / "tender.h5")
    for old, new in zip(before.report["workloads"], after.report["workloads"], strict=True):
        assert old["problem_hash"] != new["problem_hash"]
        for key in ("flops", "bytes"):
            counts = [[kernel[key] for kernel in one["kernels"]] for one in (old, new)]
            assert counts[1] == pytest.approx(counts[0], rel=0.02)
        a, b = before.results[old["name"]], after.results[old["name"]]
        assert "logical_or" in a or not all(np.allclose(a[key], b[key], rtol=1e-9, atol=0) for key in a)


def test_the_seed_alone_decides_the_problem(own, tmp_path):
    for seed in (7, 8):
        assert tools("tender", TINY, "--seed", seed, "-o", tmp_path / f"{seed}.h5") == 0
    same = [(tmp_path / f"{seed}.h5").read_bytes() == (own / "tender.h5").read_bytes() for seed in (7, 8)]
    assert same == [True, False]


def test_an_honest_run_passes_alike_each_time(own, check):
    printed = check(own / "theirs.h5", status=0)
    assert printed == check(own / "theirs.h5", status=0)
    assert "does not show that anything ran" not in printed
    assert "cannot be the reference" in check(own / "mine.h5", status=2)


def test_an_scf_needs_the_reference(own, capsys):
    assert tools("check", own / "tender.h5", own / "theirs.h5") == 2
    assert "give --reference" in capsys.readouterr().err


def test_the_public_problems_answers_fail_and_their_pass_says_little(own, check, miniapp, capsys):
    public = miniapp.run(TINY).results
    assert tools("check", TINY, miniapp.folder / "results.h5") == 0
    assert "does not show that anything ran" in capsys.readouterr().out
    with miniapp.edit(own / "theirs.h5") as file:
        for name, group in file["workloads"].items():
            for key in group.keys() & public[name].keys():
                replace(group, key, public[name][key])
    failed = check(miniapp.edited, status=1).splitlines()[-1].removeprefix("FAIL: ").split(", ")
    assert failed == [name for name in sorted(public) if "logical_or" not in public[name]]


@pytest.mark.parametrize("kind", ["lcao_scf", "pw_scf", "md", "grid_integration", "constraints"])
def test_answers_rounded_to_single_do_not_pass_as_double(own, check, miniapp, kind):
    name = names_of(TINY, kind)[0]
    with miniapp.edit(own / "theirs.h5") as file:
        for values in file["workloads"][name].values():
            values[...] = values[()].astype(np.float32)
    check(miniapp.edited, "--only", name, status=1)


def test_a_reduction_in_single_does_not_pass_as_double(miniapp, tmp_path):
    source = miniapp.write({"kind": "reduction", "operation": "sum", "length": 100_000})
    assert tools("tender", source, "--seed", 1, "-o", tmp_path / "tender.h5") == 0
    for precision, status in (("double", 0), ("single", 1)):
        miniapp.run(tmp_path / "tender.h5", "--precision", precision)
        assert tools("check", tmp_path / "tender.h5", tmp_path / "results.h5") == 0
        with miniapp.edit(tmp_path / "results.h5") as file:
            file["workloads/job"].attrs["precision"] = "double"
        assert tools("check", tmp_path / "tender.h5", miniapp.edited) == status


def test_a_replicated_scf_is_judged_by_the_reference(own, miniapp, tmp_path):
    name = names_of(TINY, "lcao_scf")[0]
    options = "--only", name, "--replicate", "2x1x1"
    miniapp.run(own / "tender.h5", *options, "--variant", "parent")
    mine = (tmp_path / "results.h5").rename(tmp_path / "mine.h5")
    miniapp.run(own / "tender.h5", *options)
    assert tools("check", own / "tender.h5", tmp_path / "results.h5", *options, "--reference", mine) == 0
    with miniapp.edit(tmp_path / "results.h5") as file:
        file["workloads"][name]["energy"][...] += 1e-7
    assert tools("check", own / "tender.h5", miniapp.edited, *options, "--reference", mine) == 1


def test_merged_workloads_are_the_same_problems(miniapp, tmp_path, capsys):
    mix, (bonds, *_) = tmp_path / "mix.h5", names_of(TINY, "constraints")
    assert tools("merge", f"{WATER}:reduction_sum", f"{TINY}:{bonds}=mine", "-o", mix) == 0
    hashes = {one["name"]: one["problem_hash"] for one in miniapp.run(mix).report["workloads"]}
    assert tools("check", mix, tmp_path / "results.h5") == 0
    assert hashes == {
        "reduction_sum": miniapp.run(WATER, "--only", "reduction_sum").workload["problem_hash"],
        "mine": miniapp.run(TINY, "--only", bonds).workload["problem_hash"],
    }
    kept = mix.read_bytes()
    for inputs, reason in [
        ((WATER, WATER), "rename one"),
        ((f"{WATER}:none",), "no such"),
        ((mix,), "never"),
    ]:
        assert tools("merge", *inputs, "-o", mix) == 2
        assert reason in capsys.readouterr().err
    assert mix.read_bytes() == kept


def test_copies_that_take_turns_on_one_core_gain_nothing(miniapp, on_ranks, compare, monkeypatch):
    job = miniapp.write({"kind": "reduction", "operation": "sum", "length": 100_000})
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    cpus, written = os.sched_getaffinity(0), miniapp.folder / "copies.json"
    os.sched_setaffinity(0, {min(cpus)})
    try:
        assert on_ranks(4).call(job, "--copies", "--repeat", 21, "--json", written).returncode == 0
    finally:
        os.sched_setaffinity(0, cpus)
    report = json.loads(written.read_text())
    (timed,) = report["workloads"][0]["kernels"]
    assert len(timed["rank_seconds"]) == 4
    assert timed["seconds"]["median"] > 2 * min(timed["rank_seconds"])  # The window holds all four turns.
    assert "4 copies share" in compare(report)["table"]


def test_a_report_says_when_how_and_on_what_it_ran(miniapp):
    before = datetime.now(UTC).replace(microsecond=0)
    report = miniapp.run(WATER, "--only", "reduction_sum").report
    assert before <= datetime.strptime(report["date"], "%Y-%m-%dT%H:%M:%S%z") <= datetime.now(UTC)
    assert report["command_line"][-2:] == ["--only", "reduction_sum"]
    assert report["input_hash"] == f"{zlib.crc32(WATER.read_bytes()):08x}"


def test_the_run_rules_walk_from_the_problem_to_acceptance(tmp_path):
    """The tiny problems stand in for the benchmark's, and this build for each machine."""
    walk = (ROOT / "docs" / "run-rules.md").read_text().split("\n## ")[1]
    commands = "".join(re.findall(r"^```sh\n(.*?)^```$", walk, re.MULTILINE | re.DOTALL))
    for folder in ("inputs", "tools"):
        (tmp_path / folder).mkdir()
    (tmp_path / "miniapp").symlink_to(EXECUTABLE)
    (tmp_path / "tools" / "miniapp-tools").symlink_to(Path(sys.executable).with_name("miniapp-tools"))
    shutil.copyfile(ROOT / "inputs" / "protein.h5", tmp_path / "inputs" / "protein.h5")
    assert tools("merge", f"{TINY}:{','.join(QUICK)}", "-o", tmp_path / "inputs" / "benchmark-small.h5") == 0
    done = subprocess.run(
        ["bash", "-euc", commands], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert [(one["runs"], one["projected"]) for one in scores["reports"]] == [
        (1, False),
        (3, False),
        (1, True),
    ]
    assert "of the projection" in done.stdout
    assert "<svg" in (tmp_path / "fleet.html").read_text()
