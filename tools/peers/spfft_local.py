"""Times SpFFT on one CPU thread, as SIRIUS applies a local_hamiltonian workload's potential."""

import argparse
import ctypes
import statistics
import time
from pathlib import Path

import h5py
import numpy as np

from miniapp_tools.kinds.local_hamiltonian.reference import sphere, stored_half

HOST, TRIPLETS, FULL_SCALING = 1, 0, 1  # These are SpFFT's enumerators.
CALLS = 21


def seconds_per_band(library: ctypes.CDLL, grid: list[int], miller: np.ndarray, real: bool) -> float:
    """SpFFT's x is the fastest axis, and the one of which a real transform keeps half."""

    def call(name: str, *arguments: object) -> None:
        if status := getattr(library, f"spfft_transform_{name}")(*arguments):
            raise SystemExit(f"spfft_transform_{name} failed with code {status}")

    indices = np.ascontiguousarray(miller[np.lexsort(miller.T), ::-1], dtype=np.int32)
    transform, space = ctypes.c_void_p(), ctypes.POINTER(ctypes.c_double)()
    shape = *grid[::-1], len(indices), TRIPLETS, indices.ctypes
    call("create_independent", ctypes.byref(transform), 1, HOST, int(real), *shape)
    call("get_space_domain", transform, HOST, ctypes.byref(space))

    random, points = np.random.default_rng(1), int(np.prod(grid))
    values = np.ctypeslib.as_array(space, (points if real else 2 * points,))
    potential = np.repeat(random.normal(size=points), 1 if real else 2)
    band, kinetic, out = random.normal(size=(3, 2 * len(indices)))
    times = []
    for _ in range(CALLS):
        start = time.perf_counter()
        call("backward", transform, band.ctypes, HOST)
        values *= potential
        call("forward", transform, HOST, out.ctypes, FULL_SCALING)
        out += kinetic * band
        times.append(time.perf_counter() - start)
    call("destroy", transform)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("workload")
    parser.add_argument("--library", default="libspfft.so")
    arguments = parser.parse_args()
    with h5py.File(arguments.input) as file:
        group = file["workloads"][arguments.workload]
        grid = [int(points) for points in group.attrs["grid"]]
        miller = sphere(group["cell"][()], float(group.attrs["cutoff"]), np.zeros(3))[0]
    library = ctypes.CDLL(arguments.library)
    for name, waves in (("complex", miller), ("real", miller[stored_half(miller)])):
        seconds = seconds_per_band(library, grid, waves, name == "real")
        print(f"{name} bands: {1e12 * seconds / np.prod(grid):.0f} ps per grid point per band")


if __name__ == "__main__":
    main()
