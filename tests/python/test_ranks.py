"""The program under mpirun, on however few cores there are."""

import json
import os
import pty
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass

import numpy as np
import pytest

from helpers import FORMS, MPIRUN, Program
from test_scf import MOLECULE, make_input
from test_sweep import QUICK, sweep

ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
SUM = {"kind": "reduction", "operation": "sum", "length": 1000}
LATTICE = {"kind": "covariant_derivative", "extents": [4, 2, 6, 10], "time_boundary": "antiperiodic"}
HYDROGEN = "\n".join(["2", MOLECULE.splitlines()[1], "H 0.1 0.2 0.3", "H 0.7 0.5 0.6", ""])  # one band


@dataclass
class Launched(Program):
    ranks: int = 2

    def command(self, *arguments_of_ranks):
        parts = [[":", "-n", "1", *map(str, arguments)] for arguments in arguments_of_ranks]
        return [MPIRUN, "--bind-to", "none", *[word for part in parts for word in part][1:]]

    def call_each(self, *arguments_of_ranks):
        command = self.command(*([self.executable, *arguments] for arguments in arguments_of_ranks))
        return subprocess.run(
            command, capture_output=True, text=True, timeout=300, env=os.environ | ENVIRONMENT, check=False
        )

    def call(self, *arguments):
        return self.call_each(*[arguments] * self.ranks)


@pytest.fixture
def on_ranks(miniapp):
    if not shutil.which(MPIRUN) or b"MPI_Init_thread" not in miniapp.executable.read_bytes():
        pytest.skip("the build has no MPI, or there is no mpirun")
    return lambda ranks: Launched(miniapp.executable, miniapp.folder, ranks)


def only_message(errors):
    """The launcher adds words of its own."""
    (line,) = (line for line in errors.splitlines() if line.startswith("miniapp"))
    return line


def write_awkward_input(miniapp):
    """Every form of every family, in uneven sizes, and with fewer bands, groups and rows than ranks."""
    with miniapp.edit(FORMS) as file:
        workloads = file["workloads"]
        for name in list(workloads):
            if "expected" in workloads[name]:
                del workloads[name]["expected"]
            if "length" in workloads[name].attrs:
                workloads[name].attrs["length"] = 1001
        workloads["grid_integration"].attrs["grid"] = [11, 13, 18]
        workloads["local_hamiltonian"].attrs.update(bands=2, cutoff=3.0, grid=[21, 24, 25])
        workloads["constraints"].attrs["replicate"] = [1, 1, 5]
        workloads.create_group("lattice").attrs.update(LATTICE)
        workloads.create_group("short").attrs.update(SUM, operation="columns", length=2)
        bond = workloads.create_group("one_bond")
        bond.attrs["kind"] = "constraints"
        x = np.array([[0, 0, 0], [1.0, 0, 0], [5, 5, 5]])
        bond.update(x_before=x, x_unconstrained=1.01 * x, v_unconstrained=x, masses=[1, 2, 3], dt=0.1)
        bond.update(constraint_pairs=[[0, 1]], constraint_lengths=[1])
    return miniapp.edited


@pytest.mark.parametrize(
    ("ranks", "options", "tolerance"),
    [(2, ["--variant", "parent"], 1e-11), (3, [], 1e-11), (4, [], 1e-11), (3, ["--precision", "half"], 1e-4)],
)
def test_every_family_matches_one_rank(miniapp, on_ranks, ranks, options, tolerance):
    file = write_awkward_input(miniapp)
    alone, together = miniapp.run(file, *options), on_ranks(ranks).run(file, *options)
    assert together.table.count("PASS: every workload") == 1
    for name, results in alone.results.items():
        assert together.results[name].keys() == results.keys()
        for key, values in results.items():
            error = np.abs(together.results[name][key] - values).max()
            assert error <= (1e-4 if name == "sum_single" else tolerance) * np.abs(values).max(), (name, key)
    for one, many in zip(alone.report["workloads"], together.report["workloads"], strict=True):
        assert (one["problem"], len(one["checks"])) == (many["problem"], len(many["checks"]))
        for kernel, shared in zip(one["kernels"], many["kernels"], strict=True):
            assert (kernel["flops"], kernel["bytes"]) == (shared["flops"], shared["bytes"])
            assert "communication_seconds" not in kernel
            assert 0 <= shared["communication_seconds"] <= shared["seconds"]["max"]
            if kernel["name"] in ("density", "force_stress", "lincs", "sum", "laplacian", "subspace_matrix"):
                assert shared["communication_seconds"] > 0

    assert (alone.report["mode"], len(alone.report["ranks"])) == ("shared", 1)
    assert [rank["rank"] for rank in together.report["ranks"]] == list(range(ranks))
    assert {rank["host"] for rank in together.report["ranks"]} == {os.uname().nodename}


@pytest.mark.parametrize("kind", ["lcao_scf", "pw_scf", "md"])
def test_scfs_and_dynamics_match_one_rank(miniapp, on_ranks, kind):
    for structure, counts in [(MOLECULE, (2, 3)), (MOLECULE if kind == "md" else HYDROGEN, (4,))]:
        assert make_input(miniapp.folder, kind, "--steps", 1, structure=structure) == 0
        alone = miniapp.run(miniapp.folder / "a.h5").results[kind]
        for ranks in counts:
            together = on_ranks(ranks).run(miniapp.folder / "a.h5")
            assert together.workload["kernels"][0]["communication_seconds"] > 0
            for key, values in alone.items():
                assert together.results[kind][key] == pytest.approx(values, rel=0, abs=1e-9), (ranks, key)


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
