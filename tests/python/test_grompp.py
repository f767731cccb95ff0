"""The tool derives from GROMACS's files what grompp does, or refuses them by name."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from grompp import GromacsRefusesError, gmx, grompp, needs_gromacs
from miniapp_tools.cli import main
from test_constraints import bonds, convert

pytestmark = needs_gromacs
LIBRARY = Path(shutil.which("gmx") or "/no/gmx").resolve().parents[1] / "share" / "gromacs" / "top"
FORCE_FIELDS = sorted(path.stem for path in LIBRARY.glob("*.ff"))
PRINTED = {"rel": 1e-5, "abs": 1e-7}  # gmx dump prints six digits.


def assert_agrees(structure, topology, choice):
    expected = grompp(structure, topology, choice)
    made = convert(topology.parent, structure, topology, "--bonds", choice)
    kept = np.flatnonzero(expected.masses)
    assert made["masses"] == pytest.approx(expected.masses[kept], **PRINTED)
    assert len(made["constraint_pairs"]) == len(expected.constraints)
    in_all_atoms = made | {"constraint_pairs": kept[made["constraint_pairs"]]}
    assert bonds(in_all_atoms) == pytest.approx(expected.constraints, rel=1e-7)
    assert made["x_before"] == pytest.approx(expected.x[kept], **PRINTED)
    assert made["box"] == pytest.approx(expected.box, **PRINTED)
    if expected.v.any():
        assert made["v_unconstrained"] == pytest.approx(expected.v[kept], **PRINTED)
    return expected


def gro_text(names, velocities=(), decimals=3):
    """The atoms lie on a helix, since no test here needs a likely geometry."""
    lines = []
    for n, name in enumerate(names):
        x = (1 + 0.2 * np.cos(0.7 * n), 1 + 0.2 * np.sin(0.7 * n), 0.5 + 0.01 * n)
        numbers = [f"{value:{decimals + 5}.{decimals}f}" for value in x]
        numbers += [f"{value - n:{decimals + 5}.{decimals + 1}f}" for value in x if n in velocities]
        lines.append(f"    1MOL  {name:>5}{n + 1:5d}{''.join(numbers)}\n")
    return f"made for a test\n{len(names)}\n{''.join(lines)} 9.0 8.0 7.0 0 0 1.5 0 -2.0 2.5\n"


SIDE_CHAINS = {
    "ALA": "CB",
    "ARG": "CB CG CD NE CZ NH1 NH2",
    "ASN": "CB CG OD1 ND2",
    "ASP": "CB CG OD1 OD2",
    "CYS": "CB SG",
    "GLN": "CB CG CD OE1 NE2",
    "GLU": "CB CG CD OE1 OE2",
    "HIS": "CB CG ND1 CD2 CE1 NE2",
    "ILE": "CB CG1 CG2 CD1",
    "LEU": "CB CG CD1 CD2",
    "LYS": "CB CG CD CE NZ",
    "MET": "CB CG SD CE",
    "PHE": "CB CG CD1 CD2 CE1 CE2 CZ",
    "PRO": "CB CG CD",
    "SER": "CB OG",
    "THR": "CB OG1 CG2",
    "TRP": "CB CG CD1 CD2 NE1 CE2 CE3 CZ2 CZ3 CH2",
    "TYR": "CB CG CD1 CD2 CE1 CE2 CZ OH",
    "VAL": "CB CG1 CG2",
    "GLY": "OXT",
}


def write_peptide(path):
    """It has every amino acid, with no hydrogens."""
    atoms = [
        (number, residue, name)
        for number, (residue, side_chain) in enumerate(SIDE_CHAINS.items(), 1)
        for name in f"N CA {side_chain} C O".split()
    ]
    lines = gro_text([name for *_, name in atoms]).split("\n")
    for n, (number, residue, _) in enumerate(atoms, 2):
        lines[n] = f"{number:5d}{residue:<5}{lines[n][10:]}"
    path.write_text("\n".join(lines))


def molecules_of(path):
    """Gives the atoms' names of each molecule, for files whose atoms depend on no macro but HEAVY_H."""
    found = {}
    for text in re.split(r"\[ *moleculetype *\]", re.sub(";.*", "", path.read_text()))[1:]:
        rows = [line.split() for line in re.split(r"\[ *\w+ *\]", text)[1].split("\n")]
        found[text.split()[0]] = list({row[0]: row[4] for row in rows if len(row) > 4}.values())
    return found


def build_system(folder, force_field, *options):
    """It holds the peptide, and one of every ion and every model of water that the force field has."""
    write_peptide(folder / "peptide.gro")
    gmx(folder, "pdb2gmx", "-f", "peptide.gro", "-ff", force_field, "-water", "none", *options)
    names = [line[10:15].strip() for line in (folder / "conf.gro").read_text().splitlines()[2:-1]]
    library = LIBRARY / f"{force_field}.ff"
    includes, listed = [f'#include "{force_field}.ff/ions.itp"\n'], molecules_of(library / "ions.itp")
    for model in re.findall(r"(?m)^(\w+) ", (library / "watermodels.dat").read_text()):
        (folder / f"{model}.itp").write_text((library / f"{model}.itp").read_text().replace("SOL", model))
        includes.append(f'#include "{model}.itp"\n')
        listed |= molecules_of(folder / f"{model}.itp")
    text = (folder / "topol.top").read_text().replace("[ system ]", f"{''.join(includes)}[ system ]")
    (folder / "topol.top").write_text(text + "".join(f"{name} 1\n" for name in listed))
    (folder / "conf.gro").write_text(gro_text(names + [name for atoms in listed.values() for name in atoms]))
    return folder / "conf.gro", folder / "topol.top"


@pytest.mark.parametrize("force_field", FORCE_FIELDS)
def test_every_force_field_that_gromacs_ships(tmp_path, capsys, force_field):
    files = build_system(tmp_path, force_field)
    to_hydrogen, every = (assert_agrees(*files, choice).constraints for choice in ("h-bonds", "all-bonds"))
    assert 2 * len(SIDE_CHAINS) < len(to_hydrogen) < len(every)
    assert all("virtual sites" in line for line in capsys.readouterr().err.splitlines())


@pytest.mark.parametrize("force_field", ["amber99sb-ildn", "charmm27", "gromos54a7", "oplsaa"])
def test_virtual_hydrogens_and_flexible_water(miniapp, tmp_path, force_field):
    structure, topology = build_system(tmp_path, force_field, "-vsite", "hydrogens")
    topology.write_text(f"#define FLEXIBLE\n{topology.read_text()}")
    for choice in ("h-bonds", "all-bonds"):
        assert (assert_agrees(structure, topology, choice).masses == 0).sum() > len(SIDE_CHAINS)
    assert miniapp.call(tmp_path / "made.h5", "--dry-run").returncode == 0


TOPOLOGY = """* A banner may come first.
[ defaults ]
1 2 no 1 1
[ atomtypes ]
CT 6 12.011 0 A 0.3 0.1
Ct 13.003 0 A 0.3 0.1
h1 HC 1 1.008 0 A 0 0
h2 HC 2.014 0 A 0 0
MW 0 0 0 D 0 0
[ bondtypes ]
CT HC 1 0.109 1000
Ct HC 1 0.111 1000
CT Ct 1 0.153 1000
;types
[ moleculetype ]
Lig 1
[ atoms ]
1 CT 1 MOL C1 1 0
2 h1 1 MOL H1 1 0
3 Ct 1 MOL C2 1 0
4 h2 1 MOL h2 1 0
[ bonds ]
1 2
3 4 1
;bonds
[ system ]
title
[ molecules ]
Lig 1
"""
NAMES = ["C1", "H1", "C2", "h2"]
OTHER = "[ moleculetype ]\nLIG 1\n[ atoms ]\n1 CT 1 MOL C1 1 0\n2 h1 1 MOL H1 1 0\n"
SITE = ("4 h2 1", "4 MW 1")


def write_files(folder, *edits):
    text = TOPOLOGY
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    (folder / "a.top").write_text(text)
    (folder / "a b.itp").write_text("1 3 1 0.16 1000\n")
    (folder / "a.gro").write_text(gro_text(NAMES))
    return folder / "a.gro", folder / "a.top"


ACCEPTED = {
    "types that differ in letter case": (";bonds", "1 3"),
    "molecules that differ in letter case": (";bonds", OTHER),
    "a molecule listed in other letter case": ("]\nLig 1\n[ atoms", "]\nlig 1\n[ atoms"),
    "spellings of sections": ("[ moleculetype ]", "[Molecule-_Type] text", "[ bondtypes", "[ bond_types"),
    "every function type": (
        ";bonds",
        "1 3 2 .15 1\n2 3 3 .2 1 1\n1 4 4 .21 1 1\n2 4 5\n2 4 6 .3 1\n2 4 7 .3 1\n2 4 10 .1 .2 .3 1",
    ),
    "constraints of both types": (
        *(";types", "[ constrainttypes ]\nCt CT 1 0.14\nCt CT 2 0.17"),
        *(";bonds", "[ constraints ]\n1 3 2\n2 4 1 0.25 0.3"),
    ),
    "a type defined again": (";types", "HC CT 1 0.12 1000\n[ atomtypes ]\nCt 14 0 A 0.3 0.1"),
    "a macro with a hyphen": (";types", "#define b_C-C 0.17 1 ; note", ";bonds", "1 3 1 b_C-C"),
    "a macro within a macro": (";types", "#define A B 1\n#define B 0.18", ";bonds", "1 3 1 A"),
    "a macro with no value": (";types", "#define H1\n#define C 0.1"),
    "conditions": (";bonds", "#define A\n#undef A\n#ifdef A\n#pragma\n#else ; note\n1 3 1 .19 1\n#endif"),
    "words after an include": (";bonds", '#include "a b.itp" one more bond'),
    "a continued line": (";bonds", "; /\\\n; a drawing\n1 3 1 \\\n0.17 1000"),
    "an unused molecule": (
        ";bonds",
        OTHER + "3 CT 1 MOL C2 1 0 0",
        "les ]\nLig 1\n",
        "les ]\nLig 1\nLIG 0\n",
    ),
    "a virtual site": (*SITE, "3 4 1\n", "[ dummies2 ]\n4 1 3 1 0.5\n"),
    "a site that only its construction marks": (
        *("h2 1 0", "h2 1 0 0", "3 4 1\n", "1 3\n[ virtual_sitesn ]\n4 1 1 2 3\n"),
    ),
    "a restraint between molecules": (
        "les ]\nLig 1\n",
        "les ]\nLig 1\n[ intermolecular_interactions ]\n[ bonds ]\n1 4 6 1 1\n",
    ),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_what_grompp_accepts(tmp_path, case):
    files = write_files(tmp_path, *ACCEPTED[case])
    for choice in ("h-bonds", "all-bonds"):
        assert_agrees(*files, choice)


def refusal(capsys, structure, topology):
    output = topology.with_suffix(".h5")
    assert main(["constraints", str(structure), str(topology), "-o", str(output)]) == 2
    assert not output.exists()
    (line,) = capsys.readouterr().err.splitlines()
    return line


REFUSED = {
    "[ constraint ] is no section": (";bonds", "[ constraint ]\n1 3 1 0.15"),
    "must come before the first [ moleculetype ]": (";bonds", "[ bondtypes ]\nCT CT 1 0.1 1"),
    "must come after a [ moleculetype ]": (";types", "[ bonds ]\n1 2 1 0.1 1"),
    "Lig is defined twice": (";bonds", OTHER.replace("LIG", "Lig")),
    "may mean Lig or LIG": (";bonds", OTHER, "les ]\nLig", "les ]\nlig"),
    "[ atomtypes ] has no ct": ("3 Ct", "3 ct"),
    "'11' is no function type of [ bonds ]": (";bonds", "1 3 11 0.1 1"),
    "'3' is no function type of [ constraints ]": (";bonds", "[ constraints ]\n1 3 3 0.1"),
    "has no atom 5": (";bonds", "1 5 6 0.1 1"),
    "atom 4 (h2) needs a positive mass": ("h2 1 0", "h2 1 0 0"),
    "atom 4 (h2) is a virtual site, but has a mass": (";bonds", "[ virtual_sites2 ]\n4 1 3 1 0.5"),
    "one is a virtual site": (*SITE, "3 4 1\n", "3 4 1 0.1 1\n[ virtual_sites2 ]\n4 1 2 1 0.5\n"),
    "cannot join two molecules": (
        "les ]\nLig 1\n",
        "les ]\nLig 1\n[ intermolecular_interactions ]\n[ constraints ]\n1 4 2 1\n",
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_grompp_refuses(tmp_path, capsys, cause):
    files = write_files(tmp_path, *REFUSED[cause])
    with pytest.raises(GromacsRefusesError):
        grompp(*files, "h-bonds")
    assert cause in refusal(capsys, *files)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("; a note \\\n2 3 1 0.2 1", "ends in a backslash"),
        ("#define A\n#ifdef A ; a note\n2 3 1 0.2 1\n#endif", "what follows A"),
        ("#define A; a note\n#ifdef A\n2 3 1 0.2 1\n#endif", "what follows A"),
        ("2 3 1 UNDEFINED", "'UNDEFINED' is neither"),
    ],
)
def test_a_length_that_grompp_loses_in_silence_is_refused(tmp_path, capsys, lines, cause):
    files = write_files(tmp_path, ";bonds", lines)
    assert grompp(*files, "h-bonds").constraints.get(frozenset((1, 2))) != pytest.approx(0.2)
    assert cause in refusal(capsys, *files)


def pdb_model(shift, cell=True):
    """The residues' numbers repeat, as they do when they wrap round."""
    lines = [f"CRYST1{60 + shift:9.3f}   70.000   80.000  80.00  95.00 100.00 P 1           1\n"] * cell
    for n, name in enumerate(NAMES):
        lines.append(f"ATOM  {n:5d}  {name:<3} MOL  {n % 2:4d}    {n + shift:8.3f}{n * n:8.3f}-100.000\n")
    return "".join(lines)


STRUCTURES = {
    "velocities.gro": gro_text(NAMES, velocities=range(4)),
    "first_velocities.gro": gro_text(NAMES, velocities=[0, 1]),
    "last_velocities.gro": gro_text(NAMES, velocities=[3]),
    "precise.gro": gro_text(NAMES, velocities=range(4), decimals=6),
    "frames.gro": gro_text(NAMES).replace("\n4\n", "\n4 atoms\n") + gro_text(NAMES).replace("9.0", "9.5"),
    "models.pdb": "".join(f"MODEL {n:8d}\n{pdb_model(n)}TER\nENDMDL\n" for n in (1, 2)),
    "frames.pdb": f"{pdb_model(1)}ENDMDL\n{pdb_model(2, cell=False)}ENDMDL\n",
    "joined.pdb": pdb_model(1).replace("ATOM      2", "END\nHETATM    2"),
}


@pytest.mark.parametrize("name", STRUCTURES)
def test_a_structure(tmp_path, name):
    (tmp_path / name).write_text(STRUCTURES[name])
    assert_agrees(tmp_path / name, write_files(tmp_path)[1], "h-bonds")


def test_atoms_in_another_order_are_refused_and_other_names_are_remarked_on(tmp_path, capsys):
    structure, topology = write_files(tmp_path)
    structure.write_text(gro_text(["H1", "C1", "C2", "h2"]))
    assert "atom 1, which is H1 here and C1 there" in refusal(capsys, structure, topology)
    assert len(convert(tmp_path, structure, topology, "--ignore-names")["masses"]) == 4
    structure.write_text(gro_text(["C1", "HA", "C2", "HB"]))
    convert(tmp_path, structure, topology)
    assert re.match(r"miniapp-tools: warning: .* 2 atom names differ", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.gro", gro_text(NAMES).replace("\n4\n", "\n5\n"), "the file ends"),
        ("a.gro", gro_text(NAMES).replace("\n4\n", "\n3\n"), "the box after its 3 atoms"),
        ("a.gro", gro_text(NAMES).replace("   0.510", "     nan"), "a.gro:4: 'nan' is not finite"),
        ("a.gro", gro_text(NAMES).replace("    1MOL", "1MOL"), "left their columns"),
        ("a.gro", gro_text(NAMES).replace("7.0 0", "7.0 1"), "first vector along +x"),
        ("a.pdb", pdb_model(1).replace("   2.000", "********"), "a.pdb:3: '********' is not a number"),
        ("a.pdb", pdb_model(1).replace("ATOM  ", "ATOM "), "must fill columns 31 to 54"),
        ("a.pdb", pdb_model(1).replace("100.00 P", "179.00 P"), "no cell has these"),
    ],
)
def test_a_damaged_structure_is_refused_by_name(tmp_path, capsys, name, text, cause):
    topology = write_files(tmp_path)[1]
    (tmp_path / name).write_text(text)
    assert cause in refusal(capsys, tmp_path / name, topology)
