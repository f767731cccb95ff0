"""Species from ABACUS orbital files and UPF version 2 pseudopotentials."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from ase.data import chemical_symbols
from scipy.interpolate import CubicSpline

from .model import Floats, InputError, Species
from .radial import neutral_atom_potential
from .text import read_text

SHELLS = "SPDFGHIK"
HIGHEST_L = 3


def parse_numbers(path: Path, what: str, text: str) -> Floats:
    """Fortran's D exponents included."""
    try:
        values = np.array(text.lower().replace("d", "e").split(), dtype=np.float64)
    except ValueError as error:
        raise InputError(f"{path}: {what}: {error}") from None
    if values.size == 0 or not np.isfinite(values).all():
        raise InputError(f"{path}: {what} is empty or holds a value that is not finite")
    return values


def check_element(path: Path, found: str, symbol: str) -> None:
    if found.strip().lower() != symbol.lower():
        raise InputError(f"{path}: is for the element '{found.strip()}', not {symbol}")


def read_orbitals(path: Path, symbol: str) -> tuple[float, list[int], Floats]:
    """The spacing, the angular momenta in order, and a row of R(r) for each."""
    text = re.sub(r"[#!].*", "", read_text(path))
    header, *sections = re.split(r"\bType\s+L\s+N\b", text, flags=re.IGNORECASE)

    def field(name: str) -> str:
        match = re.search(rf"^\s*{name}\s+(\S+)", header, re.IGNORECASE | re.MULTILINE)
        if not match:
            raise InputError(f"{path}: has no '{name}' line, so it is not an ABACUS orbital file")
        return match[1]

    check_element(path, field("Element"), symbol)
    points, spacing = (float(parse_numbers(path, name, field(name))[0]) for name in ("Mesh", "dr"))
    if points < 4 or spacing <= 0:
        raise InputError(f"{path}: needs a Mesh of at least 4 and a positive dr")
    functions = {}
    for number, section in enumerate(sections, 1):
        values = parse_numbers(path, f"radial function {number}", section)
        if values.size != points + 3:
            raise InputError(f"{path}: radial function {number} has {values.size - 3} values, not {points:g}")
        functions[int(values[1]), int(values[2])] = values[3:]

    counts = re.findall(rf"Number\s+of\s+([{SHELLS}])orbital\W*(\d+)", header.upper(), re.IGNORECASE)
    declared = sorted((SHELLS.index(shell), n) for shell, count in counts for n in range(int(count)))
    if not declared or declared != sorted(functions) or len(sections) != len(functions):
        raise InputError(f"{path}: holds {len(sections)} radial functions that its header does not match")
    if declared[-1][0] > HIGHEST_L:
        raise InputError(f"{path}: angular momentum l = {declared[-1][0]} is above the limit of {HIGHEST_L}")
    return spacing, [l for l, _ in declared], np.array([functions[key] for key in declared])


def read_pseudopotential(path: Path, symbol: str, r: Floats) -> tuple[float, Floats]:
    """The valence charge, and the neutral atom's potential at the given radii."""
    # The free text in PP_INFO is often not well-formed XML.
    text = re.sub(r"<PP_INFO>.*</PP_INFO>", "", read_text(path), flags=re.DOTALL | re.IGNORECASE).strip()
    if not re.search(r"<UPF\s+version\s*=\s*[\"']2", text, re.IGNORECASE):
        raise InputError(f"{path}: is not a UPF file of version 2; Quantum ESPRESSO's upfconv.x converts")
    try:
        elements = {element.tag.upper(): element for element in ElementTree.fromstring(text).iter()}
    except ElementTree.ParseError as error:
        raise InputError(f"{path}: is not well-formed XML: {error}") from None
    for tag in ("PP_HEADER", "PP_R", "PP_LOCAL", "PP_RHOATOM"):
        if tag not in elements:
            raise InputError(f"{path}: has no {tag}")

    header = {name.lower(): value.strip() for name, value in elements["PP_HEADER"].items()}
    check_element(path, header.get("element", ""), symbol)
    if header.get("pseudo_type", "").upper() not in ("NC", "SL"):
        raise InputError(f"{path}: has pseudo_type '{header.get('pseudo_type')}', not norm-conserving (NC)")
    valence = float(parse_numbers(path, "z_valence", header.get("z_valence", ""))[0])
    mesh, local, charge = (
        parse_numbers(path, tag, elements[tag].text or "") for tag in ("PP_R", "PP_LOCAL", "PP_RHOATOM")
    )
    if not mesh.size == local.size == charge.size or (np.diff(mesh) <= 0).any() or charge.sum() <= 0:
        raise InputError(f"{path}: PP_R must rise, with a PP_LOCAL and a positive PP_RHOATOM of its length")

    on_mesh = r <= mesh[-1]
    ion = np.where(on_mesh, CubicSpline(mesh, local / 2)(r), -valence / np.maximum(r, mesh[-1]))
    return valence, neutral_atom_potential(r, ion, on_mesh * CubicSpline(mesh, charge)(r), valence)


def find_file(folder: Path, symbol: str, suffix: str) -> Path:
    """The one file whose name starts with the element, as in O_gga_7au_100Ry_2s2p1d.orb or O.upf."""
    pattern = re.compile(rf"{symbol}([^a-z].*)?\.{suffix}", re.IGNORECASE)
    found = sorted(path for path in folder.iterdir() if pattern.fullmatch(path.name))
    if len(found) != 1:
        names = ", ".join(path.name for path in found) or "none"
        raise InputError(f"{folder}: needs exactly one .{suffix} file for {symbol}, but has {names}")
    return found[0]


def read_species(folder: Path, atomic_number: int) -> Species:
    symbol = chemical_symbols[atomic_number]
    orb, upf = (find_file(folder, symbol, suffix) for suffix in ("orb", "upf"))
    spacing, angular_momenta, orbitals = read_orbitals(orb, symbol)
    r = spacing * np.arange(orbitals.shape[1], dtype=np.float64)
    valence, potential = read_pseudopotential(upf, symbol, r)
    source = f"{orb.name} and {upf.name}"
    return Species(atomic_number, valence, spacing, angular_momenta, orbitals, potential, source)
