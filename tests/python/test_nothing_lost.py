"""A run that is stopped, or whose disk fills up, keeps what it can."""

import json
import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import h5py
import pytest

from helpers import FORMS, MOLECULE, ROOT
from miniapp_tools.cli import main
from miniapp_tools.output import replace_file

RELEASED = ROOT / "tests" / "format_1"
QUICK = [FORMS, "--only", "or,sum_int", "--repeat", "1"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_workloads_that_finished(miniapp, tmp_path, stop):
    report, results = tmp_path / "report.json", tmp_path / "results.h5"
    command = [miniapp.executable, FORMS, "--only", "or,sum_fixed,sum_int,sum_single", "--sustain", "1"]
    with subprocess.Popen(
        [*command, "--json", report, "--output", results],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as run:
        while not report.exists() and run.poll() is None:
            time.sleep(0.001)
        run.send_signal(stop)
        message = b"stopped by a signal; the workloads that finished are saved for --json, --output\n"
        assert run.communicate(timeout=60)[1].endswith(message)
    assert run.returncode == -stop

    kept = json.loads(report.read_text())
    assert (kept["complete"], kept["verified"], kept["unfinished"][-1]) == (False, False, "sum_single")
    assert (kept["workloads"][0]["name"], kept["workloads"][0]["verified"]) == ("or", True)
    with h5py.File(results) as file:
        assert (file.attrs["complete"], file["workloads/or/logical_or"][()]) == (0, 1)
    assert sorted(tmp_path.iterdir()) == [report, results]


def test_a_run_stopped_in_its_first_workload_disowns_an_earlier_runs_outputs(miniapp, tmp_path):
    report, earlier = tmp_path / "report.json", (RELEASED / "report.json").read_text()
    report.write_text(earlier)
    command = [miniapp.executable, FORMS, "--only", "or", "--sustain", "1000", "--json", report]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        assert run.stdout.readline().startswith("miniapp")
        run.terminate()
        message = "a signal; nothing was written for --json, so any file there is an earlier run's\n"
        assert run.communicate(timeout=60)[1].endswith(message)
    assert report.read_text() == earlier


def test_a_file_that_cannot_be_finished_is_reported_and_the_old_one_stays(miniapp, tmp_path):
    results = tmp_path / "results.h5"
    earlier = (RELEASED / "results.h5").read_bytes()
    results.write_bytes(earlier)
    options = [FORMS, "--only", "constraints", "--repeat", 1, "--output", results]
    done = miniapp.call(*options, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
    assert (done.returncode, done.stderr) == (2, f"miniapp: {results}: cannot be written: File too large\n")
    assert results.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [results]


def test_a_full_disk_is_reported(miniapp):
    done = miniapp.call(FORMS, "--only", "or", "--repeat", 1, "--json", "/dev/full")
    assert (done.returncode, done.stderr) == (
        2,
        "miniapp: /dev/full: cannot be written: No space left on device\n",
    )
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run(
            [miniapp.executable, FORMS, "--dry-run"], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert (done.returncode, b"standard output cannot be written" in done.stderr) == (2, True)


def test_a_pipe_gets_one_report(miniapp):
    done = miniapp.call(FORMS, "--only", "or,sum_int", "--repeat", 1, "--json", "/dev/stderr")
    assert len(json.loads(done.stderr)["workloads"]) == 2


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/{descriptor}", "{log}"])
def test_a_redirected_stream_keeps_what_it_has_and_gains_one_report(miniapp, tmp_path, name):
    log = tmp_path / "log"
    with log.open("w") as stream:
        print("earlier lines", file=stream, flush=True)
        descriptor = stream.fileno()
        command = [miniapp.executable, *QUICK, "--json", name.format(descriptor=descriptor, log=log)]
        table = subprocess.DEVNULL if "descriptor" in name else stream
        subprocess.run(command, stdout=table, pass_fds=[descriptor], check=True, timeout=300)
    before, brace, rest = log.read_text().partition("{")
    assert before.startswith("earlier lines\n")
    assert ("PASS: every workload" in before) == (table is stream)
    assert len(json.loads(brace + rest)["workloads"]) == 2
    assert list(tmp_path.iterdir()) == [log]


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_outputs_keep_their_permissions_and_links(miniapp, tmp_path, mode):
    files = {flag: tmp_path / flag[2:] for flag in ("--json", "--output", "--tune-cache")}
    for file in files.values():
        file.touch()
        file.chmod(mode)
    done = miniapp.call(*QUICK, "--tune-seconds", 0.1, *(word for pair in files.items() for word in pair))
    assert (done.returncode, done.stderr) == (0, "")
    assert {(stat.S_IMODE(file.stat().st_mode), file.stat().st_size > 0) for file in files.values()} == {
        (mode, True)
    }

    (link := tmp_path / "latest").symlink_to("not yet made")
    assert "different files" in miniapp.refusal(*QUICK, "--json", link, "--output", link.resolve())
    assert miniapp.call(*QUICK, "--json", link).returncode == 0
    assert link.is_symlink()
    assert json.loads(link.read_text())["verified"]


def test_each_option_replaces_its_own_kind_of_file_and_no_other(miniapp, small, tmp_path):
    own = {flag: tmp_path / flag[2:] for flag in ("--json", "--output", "--trajectory", "--tune-cache")}
    with miniapp.edit(small["md"]) as file:
        file["workloads/md"].attrs["steps"] = 1
        file.create_group("workloads/sum").attrs.update(kind="reduction", operation="sum", length=9)
    run = [miniapp.edited, "--repeat", 1, "--tune-seconds", 0.1]
    for _ in range(2):
        done = miniapp.call(*run, *(word for pair in own.items() for word in pair))
        assert (done.returncode, done.stderr) == (0, "")

    others = {flag: file.read_bytes() for flag, file in own.items()} | {
        "notes": b"not an output",
        "another program's": b'{"name": "settings", "entries": [], "workloads": [], "format": 7}',
        "a list": b"[1, 2]",
        "a structure": MOLECULE.encode(),
        "an input": FORMS.read_bytes(),
        "half an input": FORMS.read_bytes()[:2000],
    }
    victim = tmp_path / "victim"
    for name, contents in others.items():
        victim.write_bytes(contents)
        for flag in own.keys() - {name}:
            assert "so it is not replaced" in miniapp.refusal(*run, flag, victim), (name, flag)
        assert victim.read_bytes() == contents
    assert "is not a report" in miniapp.refusal(*run, "--dry-run", "--json", victim)
    variable = os.environ | {"MINIAPP_TUNE_CACHE": str(victim)}
    assert miniapp.call(*run, env=variable).returncode == 2


def test_the_first_releases_outputs_are_replaced(miniapp, tmp_path):
    for name in ("report.json", "results.h5"):
        (tmp_path / name).write_bytes((RELEASED / name).read_bytes())
    assert miniapp.run(FORMS, "--only", "or").results.keys() == {"or"}


COMPARE = ["compare", *2 * [str(ROOT / "reports" / "small-h100.json")], "--json"]


def test_the_tools_write_through_a_link(tmp_path):
    link, target = tmp_path / "latest.json", tmp_path / "scores.json"
    link.symlink_to(target)
    assert main([*COMPARE, str(link)]) == 0
    assert link.is_symlink()
    assert json.loads(target.read_text())["scores"] == [1, 1]


def test_the_tools_write_into_a_pipe_and_leave_it_there(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with subprocess.Popen(["timeout", "60", "cat", pipe], stdout=subprocess.PIPE) as reader:
        assert main([*COMPARE, str(pipe)]) == 0
        assert json.loads(reader.communicate()[0])["scores"] == [1, 1]
    assert pipe.is_fifo()


def test_writers_with_the_same_process_number_keep_their_drafts_apart(tmp_path, monkeypatch):
    """Processes on two nodes can share a number and a folder."""
    target = tmp_path / "scores.json"

    def let_another_writer_finish_first(draft, path):
        monkeypatch.undo()
        replace_file(path, b"first")
        draft.replace(path)

    monkeypatch.setattr(Path, "replace", let_another_writer_finish_first)
    replace_file(target, b"last")
    assert target.read_bytes() == b"last"
    assert list(tmp_path.iterdir()) == [target]


def test_the_tools_find_a_read_only_folder_before_they_start(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(os, "access", lambda path, _: path != tmp_path)  # no mode keeps root out
    assert main(["gauge", "not even read", "-o", str(tmp_path / "gauge.h5")]) == 2
    assert "its folder is read-only" in capsys.readouterr().err
