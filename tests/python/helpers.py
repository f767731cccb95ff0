"""Running the program as a user does, and writing its inputs with plain h5py."""

import json
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from miniapp_tools.cli import main

ROOT = Path(__file__).parents[2]
REFERENCE = Path(os.environ.get("MINIAPP_REFERENCE", ROOT.parent / "shared" / "reference"))
EXECUTABLE = Path(os.environ.get("MINIAPP", ROOT / "miniapp"))
# CMake has recorded the launcher of the MPI that the program was built with.
CACHE = EXECUTABLE.resolve().with_name("CMakeCache.txt")
LAUNCHERS = re.findall(r"^MPIEXEC_EXECUTABLE:\w+=(.+)", CACHE.read_text() if CACHE.exists() else "", re.M)
MPIRUN = next(iter(LAUNCHERS), "mpirun")
ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
WATER = ROOT / "inputs" / "water.h5"
FORMS = ROOT / "inputs" / "forms.h5"
TINY = ROOT / "inputs" / "self-test.h5"
SIDE = 10.0  # The cube of the `system` fixture has this side, in bohr.
# One molecule, across a face of a skewed cell.
MOLECULE = """3
Lattice="3.4 0.3 0 -0.2 3.3 0.4 0.5 0 3.5" Properties=species:S:1:pos:R:3
O 0.1 0.2 0.3
H 2.75 1.1 0.3
H 0.85 0.8 0.25
"""


def make_input(folder, kind, *options, structure=MOLECULE):
    (folder / "a.xyz").write_text(structure)
    arguments = [folder / "a.xyz", "--kind", kind, "--ecut", 30, *options, "-o", folder / "a.h5"]
    return main(["dft", *map(str, arguments)])


@dataclass
class Outcome:
    status: int
    table: str
    report: dict
    results: dict

    @property
    def workload(self):
        (only,) = self.report["workloads"]
        return only

    def checks(self):
        return {check["name"]: check["passed"] for check in self.workload["checks"]}


@dataclass
class Program:
    executable: Path
    folder: Path

    def call(self, *arguments, **options):
        command = [self.executable, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=900, check=False, **options)

    def has_back_end(self, name):
        return name in self.call("--version").stdout

    def run(self, file, *arguments, status=0):
        report, results = self.folder / "report.json", self.folder / "results.h5"
        done = self.call(file, "--repeat", 1, "--json", report, "--output", results, *arguments)
        assert (done.returncode, done.stderr) == (status, ""), done.stdout
        with h5py.File(results) as stored:
            arrays = {name: {key: one[key][()] for key in one} for name, one in stored["workloads"].items()}
        return Outcome(done.returncode, done.stdout, json.loads(report.read_text()), arrays)

    def refusal(self, *arguments, status=2):
        """The one line that the program gives."""
        done = self.call(*arguments)
        assert (done.returncode, done.stdout) == (status, ""), done.stderr
        (line,) = done.stderr.splitlines()
        return line

    def write(self, attributes, datasets=None):
        """An input with the one workload `job`."""
        path = self.folder / "input.h5"
        with h5py.File(path, "w") as file:
            file.attrs.update(format="miniapp", format_version=1)
            group = file.create_group("workloads/job")
            group.attrs.update(attributes)
            group.update(datasets or {})
        return path

    @contextmanager
    def edit(self, source):
        """Opens a copy of an input, which is then `self.edited`."""
        shutil.copyfile(source, self.edited)
        with h5py.File(self.edited, "r+") as file:
            yield file

    @property
    def edited(self):
        return self.folder / "edited.h5"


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


def launcher_is_open_mpi_4():
    version = subprocess.run([MPIRUN, "--version"], capture_output=True, text=True, check=True).stdout
    return bool(re.search(r"\((Open MPI|OpenRTE)\) 4", version))


def replace(group, name, value):
    del group[name]
    group[name] = value


def relative_error(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    return np.abs(actual - expected).max() / np.abs(expected).max()
