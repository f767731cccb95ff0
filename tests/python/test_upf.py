"""Both versions of UPF, on a logarithmic mesh, against the formulas that the files tabulate."""

import h5py
import numpy as np
import pytest
from scipy.special import erf

from helpers import make_input
from miniapp_tools.formats.upf import Upf, format_upf
from miniapp_tools.model import InputError
from test_saved_files import ANY_TEXT, save
from test_species import table

STEP, POINTS, REACH = 0.02, 640, 581
MESH = 1e-4 * np.exp(STEP * np.arange(POINTS))
LOCAL = -8 * erf(MESH) / MESH
SHELL_CHARGE = 16 / np.sqrt(np.pi) * MESH**2 * np.exp(-(MESH**2))
BETAS = [(1, MESH**2 * np.exp(-(MESH**2))), (0, MESH * np.exp(-(MESH**2))), (0, MESH**3 * np.exp(-(MESH**2)))]
COUPLINGS = np.array([[3.0, 0, 0], [0, 5, -1], [0, -1, 2]])
TABLES = {"PP_R": MESH, "PP_RAB": STEP * MESH, "PP_LOCAL": LOCAL, "PP_RHOATOM": SHELL_CHARGE}
BODY = "".join(f"<{tag}>\n{table(values)}\n</{tag}>\n" for tag, values in TABLES.items())
VERSION_1 = (
    f"""<PP_INFO>
Gaussians & error functions, for r < 36
</PP_INFO>
<PP_HEADER>
   0                   Version Number
  Si                   Element
   NC                  Norm - Conserving pseudopotential
    F                  Nonlinear Core Correction
 SLA  PZ   NOGX NOGC   PZ   Exchange-Correlation functional
    4.00000000000      Z valence
    0.00000000000      Total energy
  0.0000000  0.0000000 Suggested cutoff for wfc and rho
    1                  Max angular momentum component
  {POINTS}                  Number of points in mesh
    1    3             Number of Wavefunctions, Number of Projectors
 Wavefunctions         nl  l   occ
                       3S  0  2.00
</PP_HEADER>
{BODY}<PP_NONLOCAL>
"""
    + "".join(
        f"<PP_BETA>\n {n} {l}  Beta L\n {REACH}\n{table(values[:REACH])}\n 1.8 1.8\n 3S\n</PP_BETA>\n"
        for n, (l, values) in enumerate(BETAS, 1)
    )
    + "<PP_DIJ>\n 4  Number of nonzero Dij\n 1 1 3.0\n 2 2 5.0\n 2 3 -1.0\n 3 3 2.0\n</PP_DIJ>\n"
    + "</PP_NONLOCAL>\n"
)
# Its projectors state no last point, and its comment is not well-formed XML.
VERSION_2 = (
    '<UPF version="2.0.1">\n<PP_HEADER comment="A & B, r < 36" element="Si" pseudo_type="NC"\n'
    f' core_correction="F" z_valence="4" number_of_proj="3"/>\n{BODY}'
    + "".join(
        f'<PP_BETA.{n} angular_momentum="{l}">\n{table(values)}\n</PP_BETA.{n}>\n'
        for n, (l, values) in enumerate(BETAS, 1)
    )
    + f"<PP_DIJ>\n{table(COUPLINGS.ravel())}\n</PP_DIJ>\n</UPF>\n"
)
ADDED_INFO = "<PP_ADDINFO>\n3S 1 0 0.5 2.0\n1 {}\n0 {}\n0 {}\n-7 100 14 0.02\n</PP_ADDINFO>\n"


@pytest.fixture
def read(tmp_path):
    return lambda text: Upf(save(tmp_path / "Si.upf", text), "Si")


@pytest.mark.parametrize("saved", [str, *ANY_TEXT.values()])
@pytest.mark.parametrize(
    "text", [VERSION_1, VERSION_1 + ADDED_INFO.format(0, 0, 0), VERSION_2], ids=["1", "1 with j = 0", "2"]
)
def test_a_file_gives_its_formulas_in_hartree(read, text, saved):
    upf = read(saved(text))
    pseudo = upf.pseudopotential()
    r = pseudo.radii
    assert (upf.valence, pseudo.angular_momenta) == (4, [0, 0, 1])
    assert r[-1] == pytest.approx(10, rel=STEP)
    assert pseudo.local == pytest.approx(-4 * erf(r) / r)
    assert pseudo.weights @ pseudo.density == pytest.approx(4, abs=1e-9)

    # Each channel's operator is the same, in whatever combinations its projectors come.
    for l in (0, 1):
        own, listed = np.equal(pseudo.angular_momenta, l), np.array([one == l for one, _ in BETAS])
        betas = np.array([values[: r.size] for _, values in BETAS])[listed]
        operator = (pseudo.projectors[own].T * pseudo.strengths[own]) @ pseudo.projectors[own]
        assert np.abs(operator - betas.T @ COUPLINGS[listed][:, listed] @ betas / 2).max() < 1e-11


@pytest.mark.parametrize(
    ("text", "flag"), [(VERSION_1, "    {} "), (VERSION_2, 'core_correction="{}"')], ids=["1", "2"]
)
def test_a_core_density_reaches_the_input_if_the_header_says_so(read, tmp_path, text, flag):
    def stored(text):
        upf = read(text)
        structure = '1\nLattice="3 0 0 0 3 0 0 0 3"\nSi 0 0 0\n'
        assert make_input(tmp_path, "pw_scf", "--species-dir", upf.path.parent, structure=structure) == 0
        with h5py.File(tmp_path / "a.h5") as file:
            return {
                name: one[()] for name, one in file["workloads/pw_scf/species/Si/pseudopotential"].items()
            }

    text = text.replace("<PP_LOCAL>", f"<PP_NLCC>\n{table(0.3 * np.exp(-MESH))}\n</PP_NLCC>\n<PP_LOCAL>")
    assert "core_density" not in stored(text)
    text = text.replace(flag.format("F"), flag.format("T"))
    for one in (text, format_upf("Si", 4, read(text).pseudopotential(), "written again")):
        tables = stored(one)
        assert tables["core_density"] == pytest.approx(0.3 * np.exp(-tables["radii"]))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("   NC ", "   US ", "ultrasoft"),
        ("   NC ", "  PAW ", "PAW"),
        ("    F ", "    T ", "has no PP_NLCC"),
        ("</PP_NONLOCAL>\n", "</PP_NONLOCAL>\n" + ADDED_INFO.format(1.5, 0.5, 0.5), "spin-orbit"),
        ("  Si  ", "  Ge  ", "for the element 'Ge'"),
        ("1    3   ", "1    4   ", "3 PP_BETA, but PP_HEADER counts 4"),
        ("    0.00000000000      Total energy\n", "", "line 11 of PP_HEADER"),
        (f"\n {REACH}\n", "\n 600\n", "PP_BETA 1 has .* values, not 600"),
        (" 2 3 -1.0\n", "", "3 entries, not 4"),
        (" 2 3 -1.0\n", " 2 4 -1.0\n", "there are 3 projectors"),
    ],
    ids=lambda value: value[:20].strip(),
)
def test_version_1_is_refused_by_name(read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(VERSION_1.replace(old, new)).pseudopotential()
