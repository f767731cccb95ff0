"""Norm-conserving pseudopotentials in the Unified Pseudopotential Format, whose unit is the Rydberg."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.interpolate import CubicSpline

from ..model import Floats, InputError, Pseudopotential
from ..radial import neutral_atom_potential, simpson_factors
from ..text import read_text
from .fields import HIGHEST_PROJECTOR_L, check_element, format_numbers, parse_numbers
from .upf_version_1 import version_1_elements

# Integrals stop at so many bohr, short of the noise in a long mesh's tail, as they do in Quantum ESPRESSO.
FARTHEST = 10.0
FREE_TEXT = re.compile(r"<(PP_INFO|PP_INPUTFILE)>.*</\1>", re.DOTALL | re.IGNORECASE)


def read_elements(path: Path) -> list[ElementTree.Element]:
    """Generators write free text, and the values of attributes, without XML's escapes."""
    text = FREE_TEXT.sub("", read_text(path)).strip()
    if re.search(r"<UPF\s+version\s*=\s*[\"']2", text, re.IGNORECASE):
        text = re.sub(r'=\s*"[^"]*"', lambda value: value[0].replace("<", "&lt;"), text.replace("&", "&amp;"))
        try:
            return list(ElementTree.fromstring(text).iter())
        except ElementTree.ParseError as error:
            raise InputError(f"{path}: is not well-formed XML: {error}") from None
    if "<PP_HEADER>" not in text.upper():
        raise InputError(
            f"{path}: is not a UPF file of version 2 or 1; Quantum ESPRESSO's upfconv.x converts"
        )
    try:
        return version_1_elements(text)
    except ValueError as error:
        raise InputError(f"{path}: as UPF version 1: {error}") from None


class Upf:
    def __init__(self, path: Path, symbol: str) -> None:
        self.path = path
        self.elements = {element.tag.upper(): element for element in read_elements(path)}
        check_element(path, self.attribute("PP_HEADER", "element"), symbol)
        kind = self.attribute("PP_HEADER", "pseudo_type").upper()
        if kind == "PAW" or self.flag("is_paw"):
            raise InputError(f"{path}: holds PAW data, which is not norm-conserving")
        if kind in ("US", "USPP") or self.flag("is_ultrasoft"):
            raise InputError(f"{path}: is ultrasoft, not norm-conserving")
        if kind not in ("NC", "SL"):
            raise InputError(f"{path}: has pseudo_type '{kind}', not norm-conserving (NC)")
        self.valence = self.number("PP_HEADER", "z_valence")
        self.mesh = self.values("PP_R")
        self.local = self.values("PP_LOCAL", self.mesh.size) / 2
        self.shell_charge = self.values("PP_RHOATOM", self.mesh.size)
        if (np.diff(self.mesh) <= 0).any() or self.shell_charge.sum() <= 0:
            raise InputError(f"{path}: PP_R must rise, and PP_RHOATOM must be positive")

    def element(self, tag: str) -> ElementTree.Element:
        if tag not in self.elements:
            raise InputError(f"{self.path}: has no {tag}")
        return self.elements[tag]

    def attribute(self, tag: str, name: str) -> str:
        return {key.lower(): value for key, value in self.element(tag).items()}.get(name, "").strip()

    def flag(self, name: str) -> bool:
        return self.attribute("PP_HEADER", name).upper().strip(".") in ("T", "TRUE", "1")

    def number(self, tag: str, name: str) -> float:
        return float(parse_numbers(self.path, f"{name} of {tag}", self.attribute(tag, name))[0])

    def values(self, tag: str, size: int | None = None) -> Floats:
        values = parse_numbers(self.path, tag, self.element(tag).text or "")
        if size not in (None, values.size):
            raise InputError(f"{self.path}: {tag} has {values.size} values, not {size}")
        return values

    def neutral_atom_potential(self, r: Floats) -> Floats:
        on_mesh = r <= self.mesh[-1]
        tail = -self.valence / np.maximum(r, self.mesh[-1])
        ion = np.where(on_mesh, CubicSpline(self.mesh, self.local)(r), tail)
        return neutral_atom_potential(
            r, ion, on_mesh * CubicSpline(self.mesh, self.shell_charge)(r), self.valence
        )

    def reach(self, tag: str) -> int:
        """A projector that states no last point spans the mesh."""
        stated = self.attribute(tag, "cutoff_radius_index") and int(self.number(tag, "cutoff_radius_index"))
        return stated if stated and stated > 0 else self.mesh.size

    def projectors(self) -> tuple[list[int], Floats, Floats]:
        """Angular momenta in order, strengths, and rows of r beta(r), combined to make D diagonal."""
        tags = [f"PP_BETA.{n + 1}" for n in range(int(self.number("PP_HEADER", "number_of_proj")))]
        if not tags and "PP_SEMILOCAL" in self.elements:
            raise InputError(f"{self.path}: is semilocal, and has no projectors")
        if not tags:
            return [], np.zeros(0), np.zeros((0, self.mesh.size))
        ls = np.array([self.number(tag, "angular_momentum") for tag in tags])
        if not set(ls) <= set(range(HIGHEST_PROJECTOR_L + 1)):
            raise InputError(
                f"{self.path}: has a projector with l = {max(ls):g}; the limit is {HIGHEST_PROJECTOR_L}"
            )
        reach = max(map(self.reach, tags))
        rows = np.zeros((len(tags), self.mesh.size))
        for row, tag in zip(rows, tags, strict=True):
            values = self.values(tag)[: min(reach - 1 + reach % 2, self.mesh.size)]
            row[: values.size] = values
        couplings = self.values("PP_DIJ", len(tags) ** 2).reshape(len(tags), -1) / 2
        channels = [(ls == l, np.linalg.eigh(couplings[ls == l][:, ls == l])) for l in np.unique(ls)]
        return (
            sorted(map(int, ls)),
            np.concatenate([strengths for _, (strengths, _) in channels]),
            np.concatenate([vectors.T @ rows[members] for members, (_, vectors) in channels]),
        )

    def pseudopotential(self) -> Pseudopotential:
        if self.flag("has_so"):
            raise InputError(f"{self.path}: has spin-orbit coupling, which is not supported")
        core = self.values("PP_NLCC", self.mesh.size) if self.flag("core_correction") else None
        points = min(int(np.searchsorted(self.mesh, FARTHEST, side="right")) + 1, self.mesh.size)
        points -= 1 - points % 2
        angular_momenta, strengths, projectors = self.projectors()
        return Pseudopotential(
            radii=self.mesh[:points],
            weights=self.values("PP_RAB", self.mesh.size)[:points] * simpson_factors(points),
            local=self.local[:points],
            density=self.shell_charge[:points],
            angular_momenta=angular_momenta,
            strengths=strengths,
            projectors=projectors[:, :points],
            core_density=None if core is None else core[:points],
        )


def format_upf(symbol: str, valence: float, pseudo: Pseudopotential, comment: str) -> str:
    """An LDA pseudopotential, laid out line by line as ABACUS's reader wants it."""

    def start(tag: str, end: str = ">", /, **attributes: object) -> str:
        return "\n".join([f"<{tag}", *(f'  {name}="{value}"' for name, value in attributes.items())]) + end

    def table(tag: str, values: Floats, **attributes: object) -> str:
        opening = start(tag, type="real", size=values.size, columns=4, **attributes)
        return f"{opening}\n{format_numbers(values)}\n</{tag}>"

    points = pseudo.radii.size
    header = {
        "generated": "miniapp-tools",
        "element": symbol,
        "pseudo_type": "NC",
        "relativistic": "no",
        **dict.fromkeys(("is_ultrasoft", "is_paw", "is_coulomb", "has_so", "has_wfc", "has_gipaw"), "F"),
        "core_correction": "F" if pseudo.core_density is None else "T",
        "functional": "PZ",
        "z_valence": valence,
        "l_max": max(pseudo.angular_momenta, default=0),
        "l_local": -1,
        "mesh_size": points,
        "number_of_wfc": 0,
        "number_of_proj": len(pseudo.angular_momenta),
    }
    non_local = []
    for n, (l, row) in enumerate(zip(pseudo.angular_momenta, pseudo.projectors, strict=True), 1):
        reach = min(int(np.flatnonzero(row)[-1]) + 3, points)
        non_local.append(table(f"PP_BETA.{n}", row, index=n, angular_momentum=l, cutoff_radius_index=reach))
    lines = [
        '<UPF version="2.0.1">',
        f"<PP_INFO>\n{comment}\n</PP_INFO>",
        start("PP_HEADER", "/>", **header),
        "<PP_MESH>",
        table("PP_R", pseudo.radii),
        table("PP_RAB", pseudo.weights / simpson_factors(points)),
        "</PP_MESH>",
        *([] if pseudo.core_density is None else [table("PP_NLCC", pseudo.core_density)]),
        table("PP_LOCAL", 2 * pseudo.local),
        "<PP_NONLOCAL>",
        *non_local,
        table("PP_DIJ", 2 * np.diag(pseudo.strengths).ravel()),
        "</PP_NONLOCAL>",
        "<PP_PSWFC>\n</PP_PSWFC>",
        table("PP_RHOATOM", pseudo.density),
        "</UPF>\n",
    ]
    return "\n".join(lines)
