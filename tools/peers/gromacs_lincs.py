"""Times an installed GROMACS's LINCS on a constraints workload, in a run with no forces.

On a CPU the time is that of the log's Constraints row. On a GPU it is the kernel's, from Nsight Compute.
"""

import argparse
import csv
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

WARM_STEPS = 20
PARAMETERS = """integrator = md
dt = {dt}
nsteps = {steps}
continuation = yes
comm-mode = none
lincs-order = {order}
lincs-iter = {iterations}
lincs-warnangle = 90
nstcalcenergy = -1
nstenergy = 0
nstlog = 0
nstlist = 1000
verlet-buffer-tolerance = -1
rlist = 0.3
rcoulomb = 0.3
rvdw = 0.3
"""


def whole_molecules(x: NDArray[np.float64], pairs: NDArray[np.int64], sides: NDArray[np.float64]) -> None:
    graph = sparse.csr_array((np.ones(len(pairs)), pairs.T), shape=(len(x), len(x)))
    for first in np.unique(connected_components(graph)[1], return_index=True)[1]:
        order, parents = breadth_first_order(graph, first, directed=False)
        for atom in order[1:]:
            x[atom] -= sides * np.rint((x[atom] - x[parents[atom]]) / sides)


def save_whole(source: Path, workload: str, target: Path) -> None:
    """miniapp joins a bond that crosses the box to the next replica, but GROMACS is given whole molecules."""
    with h5py.File(source) as given, h5py.File(target, "w-") as file:
        file.attrs.update(given.attrs)
        given.copy(given["workloads"][workload], file.create_group("workloads"))
        group = file["workloads"][workload]
        group.pop("expected", None)
        x = group["x_before"][()]
        whole_molecules(x, group["constraint_pairs"][()], np.diag(group["box"]))
        group["x_unconstrained"][...] += x - group["x_before"]
        group["x_before"][...] = x


def write_files(folder: Path, group: h5py.Group, copies: list[int], steps: int) -> None:
    """The workload must be in nm and ps, in a rectangular box. Each replica is one molecule."""
    x, v, masses, pairs, lengths, box = (
        group[name][()]
        for name in ("x_before", "v_unconstrained", "masses", "constraint_pairs", "constraint_lengths", "box")
    )
    sides = np.diag(box)
    if (box != np.diag(sides)).any() or not sides.all():
        raise SystemExit("the box must be rectangular and periodic")
    whole_molecules(x, pairs, sides)
    shifts = np.array(list(np.ndindex(*copies))) * sides
    with (folder / "conf.gro").open("w") as file:
        file.write(f"miniapp\n{len(shifts) * len(x)}\n")
        velocities = ["".join(f"{part:10.5f}" for part in row) for row in v]
        for shift in shifts:
            for (a, b, c), velocity in zip((x + shift).tolist(), velocities, strict=True):
                file.write(f"    1ALL      A    1{a:10.5f}{b:10.5f}{c:10.5f}{velocity}\n")
        file.write(" ".join(map(str, sides * copies)) + "\n")
    lines = ["[ defaults ]", "1 2", "[ atomtypes ]", "A 1 0 A 0 0", "[ moleculetype ]", "ALL 0", "[ atoms ]"]
    lines += [f"{n} A 1 ALL A {n} 0 {mass}" for n, mass in enumerate(masses, 1)]
    lines += ["[ constraints ]", *(f"{i} {j} 1 {d}" for (i, j), d in zip(pairs + 1, lengths, strict=True))]
    lines += ["[ system ]", "miniapp", "[ molecules ]", f"ALL {len(shifts)}", ""]
    (folder / "topol.top").write_text("\n".join(lines))
    order, iterations = group.attrs.get("expansion_order", 4), group.attrs.get("iterations", 1)
    parameters = PARAMETERS.format(
        dt=np.ravel(group["dt"])[0], steps=steps, order=order, iterations=iterations
    )
    (folder / "grompp.mdp").write_text(parameters)


def call(folder: Path, *command: object) -> None:
    done = subprocess.run([*map(str, command)], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stdout[-1000:] + done.stderr[-2000:])


def seconds_on_cpu(folder: Path, mdrun: list[object], steps: int) -> float:
    call(folder, *mdrun, "-nb", "cpu", "-resetstep", WARM_STEPS)
    row = re.findall(
        r"^ Constraints +\d+ +\d+ +(\d+) +([\d.]+)", (folder / "md.log").read_text(), re.MULTILINE
    )
    return float(row[0][1]) / (steps - WARM_STEPS + 1)


def seconds_on_gpu(folder: Path, mdrun: list[object], steps: int) -> float:
    profile = (
        "ncu --clock-control none --cache-control none --metrics gpu__time_duration.sum --print-units base"
    )
    profile += " --csv --log-file ncu.csv --kernel-name regex:lincs"
    profile += f" --launch-skip {WARM_STEPS} --launch-count {steps - WARM_STEPS}"
    call(folder, *profile.split(), *mdrun, "-nb", "gpu", "-update", "gpu")
    rows = csv.DictReader(
        line for line in (folder / "ncu.csv").read_text().splitlines() if line.startswith('"')
    )
    return 1e-9 * statistics.median(float(row["Metric Value"].replace(",", "")) for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("workload")
    parser.add_argument("--replicate", type=int, nargs=3, help="in place of the workload's own")
    parser.add_argument("--gmx", default="gmx", help="the program, by an absolute path or on the PATH")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--steps", type=int, default=100, help="timed, after 20 that are not")
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument(
        "--save-whole",
        type=Path,
        metavar="FILE.h5",
        help="only write the problem as GROMACS gets it, for miniapp",
    )
    arguments = parser.parse_args()
    if arguments.save_whole:
        save_whole(arguments.input, arguments.workload, arguments.save_whole)
        return
    os.environ["OMP_NUM_THREADS"] = str(arguments.threads)  # GROMACS stops if the two differ.
    steps = WARM_STEPS + arguments.steps
    with tempfile.TemporaryDirectory() as name, h5py.File(arguments.input) as file:
        folder, group = Path(name), file["workloads"][arguments.workload]
        write_files(
            folder, group, arguments.replicate or list(group.attrs.get("replicate", [1, 1, 1])), steps
        )
        call(folder, arguments.gmx, "grompp", "-maxwarn", 5)
        mdrun = [arguments.gmx, "mdrun", "-ntmpi", 1, "-ntomp", arguments.threads, "-noconfout"]
        seconds = (seconds_on_gpu if arguments.gpu else seconds_on_cpu)(folder, mdrun, steps)
    print(f"{1e3 * seconds:.4g} ms per step")


if __name__ == "__main__":
    main()
