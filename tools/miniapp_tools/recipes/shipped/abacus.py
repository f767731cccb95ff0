"""Runs ABACUS on a self-consistent workload, for answers that owe nothing to miniapp."""

import re
import subprocess
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from ase.data import atomic_masses, chemical_symbols

from ...model import Answers, Floats, InputError, System
from ..kohn_sham import Bonds
from ..species_files import write_species

# ABACUS prints with these constants of its own.
HARTREE_IN_EV = 2 * 13.605698
BOHR_IN_ANGSTROM = 0.529177
STRESS_IN_KBAR = 4.35974394e-18 / (BOHR_IN_ANGSTROM * 1e-10) ** 3 / 1e8
NUMBER = r"[-+]?\d+\.?\d*(?:e[-+]?\d+)?"


def format_structure(system: System, with_orbitals: bool) -> str:
    symbols = {z: chemical_symbols[z] for z in system.species}
    lines = ["ATOMIC_SPECIES", *(f"{name} {atomic_masses[z]} {name}.upf" for z, name in symbols.items())]
    if with_orbitals:
        lines += ["NUMERICAL_ORBITAL", *(f"{name}.orb" for name in symbols.values())]
    lines += ["LATTICE_CONSTANT", "1", "LATTICE_VECTORS", *(" ".join(map(str, row)) for row in system.cell)]
    lines += ["ATOMIC_POSITIONS", "Cartesian"]
    for z, name in symbols.items():
        positions = system.positions[system.atomic_numbers == z]
        lines += [name, "0", str(len(positions)), *(" ".join(map(str, x)) + " 1 1 1" for x in positions)]
    return "\n".join(lines) + "\n"


def parameters(system: System, attributes: dict[str, Any]) -> dict[str, object]:
    plane_waves = attributes["kind"] == "pw_scf"
    return {
        "basis_type": "pw" if plane_waves else "lcao",
        "ks_solver": "dav" if plane_waves else "scalapack_gvx",
        "device": "cpu",
        "dft_functional": attributes["xc"].replace("lda", "pz"),
        "ecutwfc": 2 * attributes["cutoff"],
        **dict(zip(("nx", "ny", "nz"), attributes["grid"], strict=True)),
        **dict.fromkeys(("bx", "by", "bz"), 1 if plane_waves else 4),
        "nbands": round(system.electrons / 2),
        "smearing_method": "fixed",
        "scf_thr": 1e-12 if plane_waves else 1e-9,
        "mixing_beta": 0.7,
        "mixing_gg0": 0,
        "symmetry": 0,
        **dict.fromkeys(("cal_force", "cal_stress", "test_force"), 1),
    }


def table_after(title: str, log: str, rows: int) -> Floats:
    """The first rows that end in three numbers."""
    found = re.findall(rf"({NUMBER}) +({NUMBER}) +({NUMBER}) *$", log[log.rindex(title) :], re.MULTILINE)
    return np.array(found[:rows], dtype=np.float64)


@dataclass
class Abacus:
    program: Path
    version: str = ""

    def log(self, system: System, attributes: dict[str, Any]) -> str:
        """The Gamma point of a replicated cell is a mesh of k-points in the cell itself."""
        mesh = " ".join(map(str, attributes.get("replicate", (1, 1, 1))))
        settings = "".join(f"{name} {value}\n" for name, value in parameters(system, attributes).items())
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for species in system.species.values():
                write_species(folder, species)
            (folder / "INPUT").write_text(f"INPUT_PARAMETERS\n{settings}")
            (folder / "STRU").write_text(format_structure(system, attributes["kind"] != "pw_scf"))
            (folder / "KPT").write_text(f"K_POINTS\n0\nGamma\n{mesh} 0 0 0\n")
            done = subprocess.run(
                [self.program.absolute()], cwd=folder, capture_output=True, text=True, check=False
            )
            if done.returncode != 0:
                raise InputError(f"{self.program} failed: {(done.stdout + done.stderr)[-400:]}")
            return (folder / "OUT.ABACUS" / "running_scf.log").read_text()

    def ground_state(self, system: System, attributes: dict[str, Any]) -> tuple[Answers, Floats]:
        """An SCF workload's answers, and the mean force, which has been taken out of them."""
        log = self.log(system, attributes)
        if "convergence is achieved" not in log:
            raise InputError(f"{self.program} did not converge")
        self.version = re.findall(r"ABACUS v\S+", log)[0]
        copies = int(np.prod(attributes.get("replicate", 1)))
        forces = np.empty_like(system.positions)
        by_element = np.concatenate([np.flatnonzero(system.atomic_numbers == z) for z in system.species])
        forces[by_element] = table_after("TOTAL-FORCE", log, len(forces)) * BOHR_IN_ANGSTROM / HARTREE_IN_EV
        states = log[log.rindex("STATE ENERGY(eV)") : log.rindex("TOTAL-FORCE")]
        levels = np.array(
            re.findall(rf"^ +\d+ +({NUMBER}) +({NUMBER}) *$", states, re.MULTILINE), dtype=float
        )
        repeats = np.rint(levels[:, 1] * copies / 2).astype(int)  # ABACUS lists k and -k as one.
        answers = {
            "energy": np.array(
                float(re.findall(rf"!FINAL_ETOT_IS +({NUMBER})", log)[-1]) * copies / HARTREE_IN_EV
            ),
            "eigenvalues": np.sort(np.repeat(levels[:, 0], repeats)) / HARTREE_IN_EV,
            "forces": np.tile(forces, (copies, 1)),
            "stress": table_after("TOTAL-STRESS", log, 3) / STRESS_IN_KBAR,
        }
        return answers, np.array(re.findall(rf"along direction \d is ({NUMBER})", log), dtype=float) / 2

    def dynamics(self, system: System, attributes: dict[str, Any], datasets: dict[str, Any]) -> Answers:
        """RATTLE on ABACUS's forces, with its equations solved to rounding."""
        dt, masses, v = attributes["dt"], datasets["masses"], datasets["velocities"]

        def energy_and_acceleration(at: System) -> tuple[float, Floats]:
            answers, mean = self.ground_state(at, attributes)
            forces = answers["forces"] + mean
            return float(answers["energy"]), forces / masses[:, None] - forces.sum(axis=0) / masses.sum()

        energy, acceleration = energy_and_acceleration(system)
        totals, frames = [energy + (masses @ v**2).sum() / 2], [system.positions]
        for _ in range(attributes["steps"]):
            step = dt * v + dt**2 / 2 * acceleration
            step = Bonds.find(system).restored(step, masses, datasets["constraint_lengths"])
            system = replace(system, positions=system.positions + step)
            energy, acceleration = energy_and_acceleration(system)
            v = Bonds.find(system).without_stretching(step / dt + dt / 2 * acceleration, masses)
            totals.append(energy + (masses @ v**2).sum() / 2)
            frames.append(system.positions)
        return {
            "initial_energy": np.array(totals[0]),
            "total_energy": np.array(totals[1:]),
            "trajectory": np.array(frames),
        }

    def answers(self, system: System, attributes: dict[str, Any], datasets: dict[str, Any]) -> Answers:
        if attributes["kind"] == "md":
            return self.dynamics(system, attributes, datasets)
        return self.ground_state(system, attributes)[0]
