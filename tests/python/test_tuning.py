"""The tuner in the program: what it reports, and its cache."""

import json
import subprocess

import numpy as np
import pytest

from helpers import FORMS, TINY

SUM = {"kind": "reduction", "operation": "sum", "length": 1000}


def tuning(cache, seconds=0.5):
    return ["--tune-seconds", seconds, "--tune-cache", cache]


def test_a_first_run_gives_the_answers_of_a_later_one_and_of_an_untuned_one(miniapp, tmp_path):
    with miniapp.edit(FORMS) as file:
        file["workloads/grid_integration"].attrs["meta_gga"] = 0
    options = [miniapp.edited, "--only", "constraints,grid_integration,local_hamiltonian,sum_int"]
    cache = tmp_path / "new folder" / "tuning.json"
    plain = miniapp.run(*options, *tuning(cache), "--no-tune")
    assert not cache.exists()
    assert not plain.report["tuning"]["enabled"]
    first, later = (miniapp.run(*options, *tuning(cache)) for _ in range(2))
    for cold, warm in zip(first.report["workloads"], later.report["workloads"], strict=True):
        (searched,), (recalled,) = cold["tuning"], warm["tuning"]
        assert (searched["cached"], recalled["cached"], recalled["trials"]) == (False, True, 0)
        assert searched["parameters"] == recalled["parameters"] != {}
        for name, expected in plain.results[cold["name"]].items():
            for outcome in (first, later):
                error = np.abs(outcome.results[cold["name"]][name] - expected).max()
                assert error <= 1e-11 * max(np.abs(expected).max(), 1), name


def test_choices_are_kept_apart_by_problem_and_precision(miniapp, tmp_path):
    def cached(attributes, *options):
        outcome = miniapp.run(miniapp.write(SUM | attributes), *tuning(tmp_path / "tuning.json"), *options)
        return outcome.workload["tuning"][0]["cached"]

    assert not cached({})
    assert not cached({"length": 1001})
    assert not cached({"operation": "columns"})
    assert not cached({}, "--precision", "single")
    assert cached({"seed": 2})


def test_scfs_are_tuned_and_of_the_parents_only_qudas(miniapp, tmp_path):
    def tuned(*options):
        workloads = miniapp.run(TINY, "--only", names, *tuning(tmp_path / "tuning.json", 0.1), *options)
        return {
            one["name"]: list(one["tuning"][0]["parameters"])
            for one in workloads.report["workloads"]
            if one["tuning"]
        }

    names = "lcao_scf,pw_scf,md,reduction_sum,constraints_water,covariant_derivative_18"
    best = tuned()
    assert best.keys() == set(names.split(","))
    assert "grid_integration.tile_0" in best["lcao_scf"]
    assert "local_hamiltonian.batch_slots" in best["pw_scf"]
    assert list(tuned("--variant", "parent")) == ["covariant_derivative_18"]


def of_another_device(cache):
    for entry in cache["entries"]:
        entry["setting"] = "another device"
    return json.dumps(cache)


def out_of_range(cache):
    cache["entries"][0]["changed"] = {"reduction.teams": -5}
    return json.dumps(cache)


@pytest.mark.parametrize(
    ("damage", "warning"),
    [
        (lambda cache: json.dumps(cache)[:60], "is damaged or is not a tuning cache"),
        (lambda cache: json.dumps(cache | {"format_version": 2}), "is damaged or is not a tuning cache"),
        (lambda _: "", ""),
        (lambda cache: json.dumps(cache | {"entries": [7]}), "is damaged or is not a tuning cache"),
        (out_of_range, "cannot be used"),
        (of_another_device, ""),
    ],
)
def test_a_bad_cache_costs_a_warning_and_a_fresh_tuning(miniapp, tmp_path, damage, warning):
    file, cache, report = miniapp.write(SUM), tmp_path / "tuning.json", tmp_path / "bad.json"
    miniapp.run(file, *tuning(cache))
    cache.write_text(damage(json.loads(cache.read_text())))
    done = miniapp.call(file, "--repeat", 1, "--json", report, *tuning(cache))
    assert (done.returncode, len(done.stderr.splitlines())) == (0, 1 if warning else 0)
    assert warning in done.stderr
    assert not json.loads(report.read_text())["workloads"][0]["tuning"][0]["cached"]
    assert miniapp.run(file, *tuning(cache)).workload["tuning"][0]["cached"]


def test_an_unwritable_cache_costs_only_a_warning(miniapp):
    file = miniapp.write(SUM)
    done = miniapp.call(file, "--repeat", 1, *tuning(file / "tuning.json"))
    assert done.returncode == 0
    assert "warning: the tuning cache was not saved" in done.stderr
    assert "never overwritten" in miniapp.refusal(file, *tuning(file))


def test_another_file_in_the_default_place_is_kept_and_costs_only_a_warning(miniapp, tmp_path, monkeypatch):
    monkeypatch.delenv("MINIAPP_TUNE_CACHE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (other := tmp_path / "miniapp" / "tuning.json").parent.mkdir()
    other.write_text("notes")
    done = miniapp.call(miniapp.write(SUM), "--repeat", 1, "--tune-seconds", 0.1)
    assert (done.returncode, other.read_text()) == (0, "notes")
    assert "warning: the tuning cache was not saved" in done.stderr


def test_several_processes_share_a_cache(miniapp, tmp_path):
    cache = tmp_path / "cache" / "tuning.json"
    command = [miniapp.executable, miniapp.write(SUM), "--repeat", 1, *tuning(cache), "--replicate"]
    runs = [
        subprocess.Popen([*map(str, command), f"{n}x1x1"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        for n in (1, 2, 3)
    ]
    assert [(run.communicate(timeout=300)[1], run.returncode) for run in runs] == 3 * [(b"", 0)]
    assert json.loads(cache.read_text())["entries"]
    assert list(cache.parent.iterdir()) == [cache]
