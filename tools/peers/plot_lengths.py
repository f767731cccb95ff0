"""Plots the local Hamiltonian's time against the length of a cubic grid, beside a dense FFT on an NVIDIA GPU.

`input` writes a workload for every length, `dense` times cuFFT through CuPy, and `plot` draws the two.
"""

import argparse
import json
import math
from pathlib import Path

import h5py

SHORTEST, LONGEST, BANDS = 48, 360, 64
DENSE_BYTES = 2**31  # The dense transforms take as many bands at a time as fit in this.


def lengths() -> list[int]:
    """Those whose only factors are 2, 3, 5 and 7."""
    return [n for n in range(SHORTEST, LONGEST + 1) if (2 * 3 * 5 * 7) ** 9 % n == 0]


def write_input(source: Path, target: Path) -> None:
    """Each cutoff is about the largest that its grid allows in the source's cubic cell."""
    with h5py.File(source) as old, h5py.File(target, "w-") as new:
        new.attrs.update(old.attrs)
        one = old["workloads/local_hamiltonian"]
        for n in lengths():
            radius = ((n + 1) // 2 - 0.6) * math.pi / one["cell"][0, 0]
            group = new.create_group(f"workloads/n{n:03}")
            group.attrs.update(kind="local_hamiltonian", grid=[n] * 3, cutoff=radius**2 / 2, bands=BANDS)
            for name in one.keys() - {"expected"}:
                if n == SHORTEST:
                    old.copy(one[name], group)
                else:
                    group[name] = new[f"workloads/n{SHORTEST:03}/{name}"]


def dense_picoseconds(n: int) -> float:
    """Of a backward transform, the multiplication and a forward transform, all in place."""
    import cupy
    from cupyx.profiler import benchmark
    from cupyx.scipy.fft import get_fft_plan

    bands = cupy.zeros((min(BANDS, DENSE_BYTES // (16 * n**3)), n, n, n), dtype=complex)
    potential, plan = cupy.ones((n, n, n)), get_fft_plan(bands, axes=(1, 2, 3))

    def apply() -> None:
        plan.fft(bands, bands, cupy.cuda.cufft.CUFFT_INVERSE)
        cupy.multiply(bands, potential, out=bands)
        plan.fft(bands, bands, cupy.cuda.cufft.CUFFT_FORWARD)

    seconds = sorted(benchmark(apply, n_repeat=5, n_warmup=1).gpu_times[0])[2]
    return float(1e12 * seconds / bands.size)


def plot(reports: list[Path], dense: Path, target: Path) -> None:
    import io

    from miniapp_tools.comparison import plots

    curves = {"dense cuFFT, complex": {int(n): ps for n, ps in json.loads(dense.read_text()).items()}}
    for report in (json.loads(path.read_text()) for path in reports):
        for workload in report["workloads"]:
            n, bands = workload["problem"]["grid"][0], workload["problem"]["bands"]
            for kernel in workload["kernels"]:
                if kind := {"apply_complex": "complex", "apply_gamma": "real"}.get(kernel["name"]):
                    curve = curves.setdefault(f"{kernel['variant']}, {kind}", {})
                    curve[n] = 1e12 * kernel["seconds"]["median"] / (bands * n**3)
    with plots.canvas(4.5, svg := io.StringIO()) as axes:
        for number, (name, curve) in enumerate(curves.items()):
            axes.plot(*zip(*sorted(curve.items()), strict=True), ".-", color=plots.colour(number), label=name)
        plots.make_logarithmic(axes, "y", "ps per grid point per band")
        axes.set_xlabel(f"Points along each side of the grid, on an {report['machine']['device']}")
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
    target.write_text(svg.getvalue())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["input", "dense", "plot"])
    parser.add_argument(
        "sources", type=Path, nargs="*", help="an input; nothing; or the dense times and the reports"
    )
    parser.add_argument("-o", "--output", type=Path, required=True)
    arguments = parser.parse_args()
    if arguments.step == "input":
        write_input(arguments.sources[0], arguments.output)
    elif arguments.step == "dense":
        arguments.output.write_text(json.dumps({n: dense_picoseconds(n) for n in lengths()}))
    else:
        plot(arguments.sources[1:], arguments.sources[0], arguments.output)


if __name__ == "__main__":
    main()
