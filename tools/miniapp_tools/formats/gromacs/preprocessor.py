"""GROMACS's preprocessor: includes, macros and conditions.

ParmEd's is not used, because it prefers a file in the working folder to the one beside the topology.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from parmed import gromacs

from ...model import InputError
from ...text import read_text

DEEPEST = 32  # includes


def logical_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each with its place, without comments, and joined to the next if it ends in a backslash."""
    start = ""
    for number, line in enumerate([*read_text(path).split("\n"), ""], 1):
        text = start + line.partition(";")[0].strip()
        start = text[:-1] + " " if text.endswith("\\") else ""
        if text.strip() and not start:
            yield f"{path}:{number}", text.strip()


class Preprocessor:
    def __init__(self, path: Path) -> None:
        libraries = [*os.environ.get("GMXLIB", "").split(os.pathsep), gromacs.GROMACS_TOPDIR]
        self.folders = [path.parent, *map(Path, filter(None, libraries))]
        self.macros: dict[str, str] = {}

    def lines(self, path: Path, depth: int = 0) -> Iterator[tuple[str, str]]:
        conditions: list[bool] = []
        for place, line in logical_lines(path):
            match = re.fullmatch(r"#\s*(\w*)\s*((\S*)\s*(.*))", line)
            if not match:
                if all(conditions):
                    yield place, re.sub(r"\w+", lambda word: self.macros.get(word[0], word[0]), line)
                continue
            directive, argument, name, value = match[1].lower(), match[2], match[3], match[4]
            if directive in ("ifdef", "ifndef") and name:
                conditions.append((name in self.macros) == (directive == "ifdef"))
            elif directive == "if" and name in ("0", "1"):
                conditions.append(name == "1")
            elif directive == "else" and conditions:
                conditions[-1] = not conditions[-1]
            elif directive == "endif" and conditions:
                conditions.pop()
            elif directive not in ("include", "define", "undef", "error") or not name:
                raise InputError(f"{place}: '{line}' is no directive that fits here; comments start with ;")
            elif not all(conditions):
                continue
            elif directive == "include":
                yield from self.lines(self.find(place, path, argument.strip('"<>'), depth), depth + 1)
            elif directive == "define":
                self.macros[name] = value
            elif directive == "undef":
                self.macros.pop(name, None)
            else:
                raise InputError(f"{place}: {line}")
        if conditions:
            raise InputError(f"{path}: an #ifdef has no #endif")

    def find(self, place: str, including: Path, name: str, depth: int) -> Path:
        if depth >= DEEPEST:
            raise InputError(f"{place}: {name} includes itself")
        for folder in (including.parent, *self.folders):
            if (folder / name).is_file():
                return folder / name
        raise InputError(f"{place}: {name} is neither beside this file nor in $GMXLIB")
