"""The kinds of file that the commands write. An output replaces only an earlier file of its own kind."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..model import InputError
from ..storage.group import open_file

HEAD_BYTES = 4096


class OutputKind(NamedTuple):
    name: str
    recognises: Callable[[Path], bool]


def is_input_file(path: Path) -> bool:
    try:
        with open_file(path, "miniapp"):
            return True
    except InputError:
        return False


def starts_like(pattern: bytes) -> Callable[[Path], bool]:
    def recognises(path: Path) -> bool:
        with path.open("rb") as stream:
            return re.match(pattern, stream.read(HEAD_BYTES), re.DOTALL) is not None

    return recognises


INPUT = OutputKind("an input of miniapp", is_input_file)
PAGE = OutputKind("a comparison's page", starts_like(rb".*<title>miniapp comparison</title>"))
FLEET_PAGE = OutputKind("a fleet's page", starts_like(rb".*<title>miniapp fleet</title>"))
HOSTS = OutputKind("a list of slow nodes", starts_like(rb"# slow nodes\n"))
PROJECTION = OutputKind("a projected report", starts_like(rb'\s*\{\s*"projection":'))
PLOT = OutputKind("a comparison's plot", starts_like(rb'.*<svg .*<g id="figure_1">'))
TIMINGS = OutputKind("a comparison's CSV", starts_like(rb'"?report"?,"?device"?,'))
SCORES = OutputKind("a comparison's JSON", starts_like(rb'\s*\{.*"scores":'))
PSEUDOPOTENTIAL = OutputKind("a built-in pseudopotential", starts_like(rb'.*generated="miniapp-tools"'))
# ABACUS's own orbital files start with a rule of dashes.
ORBITALS = OutputKind("a file of built-in orbitals", starts_like(rb"Element \w+\nEnergy Cutoff"))
