"""The program under mpirun, on however few cores there are."""

import json
import os
import pty
import signal
import subprocess
import time

import pytest

from helpers import ENVIRONMENT, MPIRUN
from test_sweep import QUICK, sweep

SUM = {"kind": "reduction", "operation": "sum", "length": 1000}
LATTICE = {"kind": "covariant_derivative", "extents": [4, 2, 6, 10], "time_boundary": "antiperiodic"}


def only_message(errors):
    """The launcher adds words of its own."""
    (line,) = (line for line in errors.splitlines() if line.startswith("miniapp"))
    return line


def test_copies_count_every_ranks_work_and_calls_are_agreed(miniapp, on_ranks):
    report = miniapp.folder / "report.json"
    assert on_ranks(3).call(miniapp.write(SUM), "--copies", "--json", report).returncode == 0
    report = json.loads(report.read_text())
    ((kernel,), rate) = (report["workloads"][0][key] for key in ("kernels", "figure_of_merit"))
    assert (report["mode"], kernel["flops"], "communication_seconds" in kernel) == ("copies", 1000, False)
    assert rate["value"] == pytest.approx(3 * 1000 / kernel["seconds"]["median"])


def test_real_cpu_sets_are_reported_and_sharing_gets_a_warning(miniapp, on_ranks):
    cpu, report = min(os.sched_getaffinity(0)), miniapp.folder / "report.json"
    pinned = ["taskset", "-c", cpu, miniapp.executable, miniapp.write(SUM), "--repeat", 1, "--json", report]
    subprocess.run(on_ranks(2).command(pinned, pinned), env=os.environ | ENVIRONMENT, timeout=300, check=True)
    report = json.loads(report.read_text())
    assert [rank["cpus"] for rank in report["ranks"]] == [str(cpu)] * 2
    assert any(warning.startswith("ranks 0, 1 share cores") for warning in report["warnings"])


def test_ranks_tune_together_whatever_their_caches_hold(miniapp, on_ranks):
    file, report = miniapp.write(LATTICE), miniapp.folder / "report.json"

    def tunings(*caches):
        common = [file, "--repeat", 1, "--json", report, "--tune-seconds", 5, "--tune-cache"]
        assert on_ranks(2).call_each(*([*common, miniapp.folder / cache] for cache in caches)).returncode == 0
        return json.loads(report.read_text())["workloads"][0]["tuning"]

    cold, warm, partial = tunings("a", "b"), tunings("a", "b"), tunings("b", "a")
    assert [{plan["cached"] for plan in run} for run in (cold, warm, partial)] == [{False}, {True}, {False}]
    assert [plan["parameters"] for plan in cold] == [plan["parameters"] for plan in warm]


def test_a_failure_ends_every_rank_with_one_message(miniapp, on_ranks):
    good = [miniapp.write(LATTICE), "--repeat", 1]
    unusable = [*good, "--launch", "covariant_derivative.laplacian_slab=0"]
    for arguments, message in [
        ((good, ["missing.h5", "--repeat", 1], good), "rank 1 (reading the input): missing.h5"),
        ([unusable] * 3, "(job: setting up best): "),
        ((good, [*good, "--json", "report.json"]), "--json must be given to rank 0"),
        ((good, [*good, "--replicate", "2x1x1"]), "ranks 0 and 1 differ in their input"),
        ([[*good, "--json", "/missing/report.json"]] * 2, "rank 0 (checking the outputs): /missing"),
        ([[*good, "--kokkos-num-threads=many"]] * 2, "(starting Kokkos): Kokkos cannot start"),
        ([["--unknown"]] * 3, "(starting): "),
    ]:
        done = on_ranks(len(arguments)).call_each(*arguments)
        assert done.returncode == 2, done.stderr
        assert message in only_message(done.stderr)


@pytest.mark.parametrize(
    "option",
    [
        "--launch reduction.teams=2",
        "--variant parent",
        "--precision single",
        "--fill 0.001",
        "--repeat 2",
        "--sustain 1",
        "--tune-seconds 1",
        "--copies",
        "--dry-run",
        "--version",
    ],
)
def test_ranks_that_differ_in_an_option_are_refused_by_its_name(miniapp, on_ranks, option):
    file, words = miniapp.write(SUM), option.split()
    done = on_ranks(2).call_each([file], [file, *words])
    assert (done.returncode, done.stdout) == (2, "")
    assert "ranks 0 and 1 differ" in only_message(done.stderr)
    assert words[0] in only_message(done.stderr)


def test_a_script_of_one_rank_runs_the_program_twice(miniapp, on_ranks):
    script = ["sh", "-c", '"$@" && "$@"', "sh", miniapp.executable, miniapp.write(SUM), "--repeat", 1]
    done = subprocess.run(
        on_ranks(1).command(script),
        env=os.environ | ENVIRONMENT,
        capture_output=True,
        timeout=300,
        check=True,
    )
    assert done.stdout.count(b"PASS: every workload") == 2


@pytest.mark.parametrize(
    "variables",
    [
        {"PMI_RANK": "0", "PMI_SIZE": "2"},
        {"PMI_RANK": "1"},
        {"PMIX_RANK": "1"},
        {"SLURM_STEP_NUM_TASKS": "2"},
        {"MV2_COMM_WORLD_SIZE": "4"},
        {"FLUX_JOB_SIZE": "2", "SLURM_STEP_NUM_TASKS": "1"},
        {"PMI_SIZE": "2", "SLURM_STEP_NUM_TASKS": "1"},
    ],
    ids=" ".join,
)
def test_another_mpis_launcher_is_refused(miniapp, variables):
    report = miniapp.folder / "report.json"
    run = [miniapp.write(SUM), "--repeat", 1, "--json", report]
    done = miniapp.call(*run, env=os.environ | ENVIRONMENT | variables)
    assert (done.returncode, done.stdout, report.exists()) == (2, "", False)
    assert "a launcher started several processes" in only_message(done.stderr)
    assert miniapp.call(*run, env=os.environ | variables | {"MINIAPP_ALONE": "1"}).returncode == 0


@pytest.mark.parametrize(
    "variables",
    [
        {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "8", "SLURM_PROCID": "0"},
        {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "1", "SLURM_STEP_NUM_TASKS": "1", "PMIX_RANK": "0"},
        {"PMI_RANK": "0", "PMI_SIZE": "1", "SLURM_STEP_NUM_TASKS": "2"},
        {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"},
    ],
    ids=["batch script", "srun of one", "mpiexec of one within a step", "shell of srun --pty"],
)
def test_a_job_of_one_rank_runs_in_any_allocation(miniapp, variables):
    ours, terminal = pty.openpty()
    done = miniapp.call(miniapp.write(SUM), "--repeat", 1, env=os.environ | variables, stdin=terminal)
    os.close(ours)
    os.close(terminal)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", ["SLURM_LOCALID", "PALS_LOCAL_RANKID", "ALPS_APP_PE", "FLUX_TASK_LOCAL_ID"])
def test_a_separate_run_takes_its_local_rank_from_the_innermost_launcher(miniapp, monkeypatch, name):
    for variable, value in ({"MINIAPP_ALONE": "1", "SLURM_LOCALID": "0"} | {name: "3"}).items():
        monkeypatch.setenv(variable, value)
    assert [rank["local_rank"] for rank in miniapp.run(miniapp.write(SUM)).report["ranks"]] == [3]


def test_ranks_find_their_places_on_a_host_whatever_the_launcher_says(miniapp, on_ranks):
    report = miniapp.folder / "report.json"
    misled = ["env", "OMPI_COMM_WORLD_LOCAL_RANK=0", "MPI_LOCALRANKID=0", miniapp.executable]
    run = [*misled, miniapp.write(SUM), "--repeat", 1, "--json", report]
    subprocess.run(on_ranks(2).command(run, run), env=os.environ | ENVIRONMENT, timeout=300, check=True)
    assert [rank["local_rank"] for rank in json.loads(report.read_text())["ranks"]] == [0, 1]


@pytest.mark.parametrize("binding", ["false", "true"])
def test_ranks_divide_their_cpus_however_openmp_binds_threads(miniapp, on_ranks, monkeypatch, binding):
    cpus = sorted(os.sched_getaffinity(0))
    if miniapp.has_back_end("Serial") or len(cpus) < 2:
        pytest.skip("needs a build with threads, and two CPUs")
    for name in ("OMP_NUM_THREADS", "KOKKOS_NUM_THREADS", "OMP_PLACES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OMP_PROC_BIND", binding)
    report = miniapp.folder / "report.json"
    run = [miniapp.executable, miniapp.write(SUM), "--repeat", 1, "--json", report]
    # The ranks' first CPUs are the same, and OpenMP binds each main thread to that one.
    for second, expected in [(run, [len(cpus) // 2] * 2), (["taskset", "-c", cpus[0], *run], [len(cpus), 1])]:
        subprocess.run(
            on_ranks(2).command(run, second), env=os.environ | ENVIRONMENT, timeout=300, check=True
        )
        assert [rank["threads"] for rank in json.loads(report.read_text())["ranks"]] == expected


@pytest.mark.parametrize(
    ("number", "cause"), [(signal.SIGTERM, "stopped by a signal"), (signal.SIGSEGV, "SIGSEGV")]
)
def test_a_signal_to_one_rank_ends_them_all(miniapp, on_ranks, number, cause):
    run, noted = [miniapp.executable, miniapp.write(SUM), "--sustain", 200], miniapp.folder / "pid"
    command = on_ranks(2).command(run, ["sh", "-c", f'ulimit -c 0; echo $$ > {noted}; exec "$@"', "sh", *run])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | ENVIRONMENT, **pipes) as job:
        assert job.stdout.readline().startswith("miniapp")
        time.sleep(0.5)
        os.kill(int(noted.read_text()), number)
        _, errors = job.communicate(timeout=100)
    assert job.returncode != 0
    assert only_message(errors).startswith("miniapp: rank 1 (job: ")
    assert cause in only_message(errors)


def test_a_sweep_of_ranks_gives_strong_and_weak_scaling(miniapp, on_ranks, monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    job = str(miniapp.write(SUM))
    options = ["--ranks", "1,2", "--threads", "1", f"--launcher={MPIRUN} -n", QUICK]
    found = sweep(miniapp, job, *options) + sweep(miniapp, job, *options, "--replicate", "1x1x1,2x1x1")
    assert [(one["title"], one["steps"]) for one in found] == [
        ("Strong scaling", [1, 2]),
        ("Weak scaling", [1, 2]),
    ]
