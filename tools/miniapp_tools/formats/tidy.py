"""Structure files as people save them, turned into what the libraries' readers take."""

import re
from collections.abc import Callable

import gemmi
from ase.data import chemical_symbols

NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
FORTRAN_EXPONENT = re.compile(r"(?<![\w.])(\d+\.\d*|\.\d+|\d+(?=[dD][-+]))[dD](?=[-+]?\d+\b)")


def without_comments(lines: list[str], marks: str) -> list[str]:
    """And without blank lines."""
    return [kept for line in lines if (kept := re.split(f"[{marks}]", line)[0].rstrip())]


def split_title(text: str, marks: str) -> tuple[str, list[str]]:
    """For formats with a line of free text, which may be blank, and then a line of numbers."""
    lines = text.split("\n")
    numbers = re.compile(rf"\s*({NUMBER}(\s+|$))+([{marks}].*)?")
    start = next((n for n in range(1, len(lines)) if numbers.fullmatch(lines[n])), 1)
    title = [line for line in lines[:start] if line.strip()] or [""]
    return title[-1], without_comments(lines[start:], marks)


def gro(text: str) -> str:
    """Atoms' names may hold any character, so only a whole line, or the end of the box's, is a comment."""
    title, lines = split_title(re.sub(r"(?m)^([-+.\deE \t]*)[;#].*", r"\1", text), "\n")
    return "\n".join([title, *lines])


def poscar(text: str) -> str:
    """Up to the last position, since blank lines part the sections that follow."""
    title, lines = split_title(text, "#!")
    if len(lines) > 6 and all(word.isdigit() for word in lines[5].split()):
        lines[4] = lines[4].title()
        selective = lines[6].lstrip().lower().startswith("s")
        lines = lines[: 7 + selective + sum(map(int, lines[5].split()))]
    return "\n".join([title, *lines])


def extended_xyz(text: str) -> str:
    def columns(match: re.Match[str]) -> str:
        fields = match[1].split(":")
        fields[0::3] = ["Z" if name.lower() == "z" else name.lower() for name in fields[0::3]]
        fields[1::3] = [kind.upper() for kind in fields[1::3]]
        return f"Properties={':'.join(fields)}"

    text, cells = re.subn(r"(?i)\blattice\s*=\s*", "Lattice=", text)
    if cells == 0:  # A blank line may then be the title.
        return text
    text = re.sub(r"(?i)\bproperties\s*=\s*\"?([\w:]+)\"?", columns, text)
    text = re.sub(r'(?i)\bpbc\s*=\s*"[^"]*"', "", text)  # Every cell is taken as periodic.
    lines = ([line] if "Lattice=" in line else without_comments([line], "#") for line in text.split("\n"))
    return "\n".join(line for kept in lines for line in kept)


def cif_label(label: str) -> str:
    """For an atom that has only its label to tell its element."""
    first, both = label[:1].upper(), label[:2].title()
    if len(both) == 2 and both in chemical_symbols and not label.startswith(both):
        if first in chemical_symbols:
            raise ValueError(f"the atom {label} may be {first} or {both}; add an _atom_site_type_symbol")
        return both + label[2:]
    return first + label[1:]


def cif(text: str) -> str:
    """Gives elements their usual letter case, without which SI would be read as S."""
    document = gemmi.cif.read_string(text)
    for block in document:
        symbols = block.find_values("_atom_site_type_symbol")
        column = symbols or block.find_values("_atom_site_label")
        for row, value in enumerate(map(gemmi.cif.as_string, column)):
            column[row] = gemmi.cif.quote(value.title() if symbols else cif_label(value))
    return document.as_string()


FORMATS: dict[str, Callable[[str], str]] = {  # The keys are ASE's names.
    "cif": cif,
    "extxyz": extended_xyz,
    "gromacs": gro,
    "proteindatabank": str.upper,
    "vasp": poscar,
}


def tidy(text: str, file_format: str) -> str:
    """Columns stay where they are."""
    return FORMATS.get(file_format, str)(FORTRAN_EXPONENT.sub(r"\1e", text)).rstrip() + "\n"
