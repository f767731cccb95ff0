"""What GROMACS itself derives from a structure and a topology."""

import re
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

needs_gromacs = pytest.mark.skipif(not shutil.which("gmx"), reason="GROMACS's gmx is not installed")


class GromacsRefusesError(Exception):
    pass


def gmx(folder, *arguments):
    command = ["gmx", "-quiet", "-nobackup", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False, timeout=300)
    if done.returncode != 0:
        raise GromacsRefusesError(done.stderr[-3000:])
    return done.stdout


@dataclass
class RunInput:
    """Virtual sites are included."""

    masses: np.ndarray
    constraints: dict
    x: np.ndarray
    v: np.ndarray
    box: np.ndarray


def vectors(dump, name):
    rows = re.findall(rf"(?m)^ +{name}\[ *\d+\]=\{{(.*)\}}", dump)
    return np.array([row.split(",") for row in rows], dtype=float)


def molecule_type(text, lengths):
    masses = [float(mass) for mass in re.findall(r"ptype= *\w+, m= *([^,]+),", text)]
    constraints = []
    for function, atoms in re.findall(r"type=(\d+) \((?:CONSTR|CONSTRNC|SETTLE)\)([ \d]+)", text):
        i, j, *k = map(int, atoms.split())
        first, second = lengths[function]
        constraints += [(i, j, first), *([(i, *k, first), (j, *k, second)] if k else [])]
    return masses, constraints


def grompp(structure, topology, bonds):
    folder = topology.parent
    (folder / "grompp.mdp").write_text(
        f"constraints = {bonds}\nverlet-buffer-tolerance = -1\nnstcalcenergy = 1\n"
    )
    gmx(folder, "grompp", "-c", structure, "-p", topology, "-maxwarn", 9)
    dump = gmx(folder, "dump", "-s", "topol.tpr")
    parameters = re.findall(r"functype\[(\d+)\]=(?:CONSTR|CONSTRNC|SETTLE), \w+= *(\S+), \w+= *(\S+)", dump)
    lengths = {function: (float(first), float(second)) for function, first, second in parameters}
    types = [molecule_type(text, lengths) for text in re.split(r"\n +moltype \(\d+\):", dump)[1:]]
    masses, constraints = [], {}
    for index, count in re.findall(r"moltype += (\d+) .*\n +#molecules += (\d+)", dump):
        for own_masses, own_constraints in int(count) * [types[int(index)]]:
            constraints |= {frozenset((len(masses) + i, len(masses) + j)): d for i, j, d in own_constraints}
            masses += own_masses
    return RunInput(np.array(masses), constraints, *(vectors(dump, name) for name in ("x", "v", "box")))
