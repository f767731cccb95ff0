"""GROMACS's preprocessor: includes, macros and conditions."""

import os
import re
import shutil
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from ...model import InputError
from ...text import read_text

DEEPEST = 32  # Includes that nest more deeply are taken to be a loop.
PROGRAMS = ["gmx", "gmx_mpi", "gmx_d", "gmx_mpi_d"]
PREFIXES = ["/usr/local/gromacs", "/usr/local", "/usr", "/opt/local", "/opt"]


def library_folders() -> list[Path]:
    """Gives the folders of $GMXLIB, and then those in which GROMACS installs its force fields."""
    folders = [Path(name) for name in os.environ.get("GMXLIB", "").split(os.pathsep) if name]
    if data := os.environ.get("GMXDATA"):
        folders.append(Path(data, "top"))
    installed = [Path(found).resolve().parents[1] for found in map(shutil.which, PROGRAMS) if found]
    return folders + [prefix / "share/gromacs/top" for prefix in (*installed, *map(Path, PREFIXES))]


def logical_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Gives each line with its place, joined to the next if it ends in a backslash.

    Only a directive keeps its comment, because grompp does not take it off there.
    """
    start = ""
    for number, (line, following) in enumerate(pairwise([*read_text(path).split("\n"), "", ""]), 1):
        code, _, comment = line.partition(";")
        if comment.rstrip().endswith("\\") and following.partition(";")[0].strip():
            raise InputError(
                f"{path}:{number}: the comment ends in a backslash, which hides the next line from grompp; "
                "remove the backslash"
            )
        text = start + (line if code.lstrip().startswith("#") else code).strip()
        continued = code.rstrip().endswith("\\")
        start = text.rpartition("\\")[0] + " " if continued else ""
        if text.strip() and not continued:
            yield f"{path}:{number}", text.strip()


class Preprocessor:
    def __init__(self, path: Path) -> None:
        self.folders = [path.parent, *library_folders()]
        self.macros: dict[str, str] = {}

    def lines(self, path: Path, depth: int = 0) -> Iterator[tuple[str, str]]:
        conditions: list[bool] = []
        for place, line in logical_lines(path):
            match = re.fullmatch(r"#\s*(\w*)\s*(([^\s;]*)\s*([^;]*?))\s*(;.*)?", line)
            if not match:
                if all(conditions):
                    yield place, self.expand(line)
                continue
            directive, argument, name, value = match[1].lower(), match[2], match[3], match[4]
            if directive in ("ifdef", "ifndef", "undef", "define") and all(conditions):
                self.require_plain_name(place, line, directive, name)
            if directive in ("ifdef", "ifndef") and name:
                conditions.append((name in self.macros) == (directive == "ifdef"))
            elif directive == "if" and name in ("0", "1"):
                conditions.append(name == "1")
            elif directive == "else" and conditions:
                conditions[-1] = not conditions[-1]
            elif directive == "endif" and conditions:
                conditions.pop()
            elif not all(conditions) and directive not in ("if", "elif"):
                continue
            elif directive not in ("include", "define", "undef", "error") or not name:
                raise InputError(f"{place}: '{line}' is no directive that fits here; comments start with ;")
            elif directive == "include":
                included = re.split('[">]', argument.lstrip('"<'))[0]
                yield from self.lines(self.find(place, path, included, depth), depth + 1)
            elif directive == "define":
                self.macros[name] = value
            elif directive == "undef":
                self.macros.pop(name, None)
            else:
                raise InputError(f"{place}: {line}")
        if conditions:
            raise InputError(f"{path}: an #ifdef has no #endif")

    def require_plain_name(self, place: str, line: str, directive: str, name: str) -> None:
        """Refuses a line in which grompp would take what follows a macro's name as a part of it."""
        if directive == "define":
            misread = re.match(r"#\s*\w+\s+[^\s;]+;", line) is not None
        else:
            misread = name in self.macros and re.fullmatch(r"#\s*\w+\s+[^\s;]+", line) is None
        if misread:
            raise InputError(f"{place}: grompp takes what follows {name} as a part of its name; remove it")

    def expand(self, line: str) -> str:
        """As grompp does, this tries each macro once, in their order, and skips those with no value."""
        for name, value in self.macros.items():
            if name in line and value:
                line = value.join(re.split(rf"(?<!\w){re.escape(name)}(?!\w)", line))
        return line

    def find(self, place: str, including: Path, name: str, depth: int) -> Path:
        if depth >= DEEPEST:
            raise InputError(f"{place}: {name} includes itself")
        for folder in (including.parent, *self.folders):
            if (folder / name).is_file():
                return folder / name
        raise InputError(f"{place}: {name} is neither beside this file, nor in $GMXLIB, nor among GROMACS's")
