"""The tools' folders depend on each other in one direction, and their released names still work."""

import ast
import subprocess
import sys
from functools import reduce
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import pytest

from helpers import ROOT

PACKAGE = ROOT / "tools" / "miniapp_tools"
SHARED = {"__init__", "model", "output", "radial", "released_names", "su3", "text"}
# Every part may use itself and the shared modules, and also these.
MAY_USE = {
    "shared": set(),
    "formats": set(),
    "storage": set(),
    "comparison": set(),
    "kinds": {"storage"},
    "recipes": {"formats", "storage", "kinds"},
    "commands": {"formats", "storage", "comparison", "kinds", "recipes"},
    "cli": {"commands"},
}
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
RELEASED = [
    line.split() for line in Path(__file__).with_name("released_names.txt").read_text().splitlines()[1:]
]


def part_of(module):
    return "shared" if module in SHARED else module.partition(".")[0]


def imports_of(module):
    """An import by a released name is an error, because no file has that name."""
    package = f"miniapp_tools.{module}".rpartition(".")[0]
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            source = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                full = f"{resolve_name(source, package)}.{alias.name}" if source else alias.name
                top, _, name = full.partition(".")
                if top == "miniapp_tools":
                    holder = name.rpartition(".")[0]
                    candidates = [name, f"{name}.__init__", holder, f"{holder}.__init__"]
                    yield next(filter(MODULES.__contains__, candidates))


def test_each_part_uses_only_those_below_it():
    assert set(map(part_of, MODULES)) == MAY_USE.keys()
    upward = [
        (module, used)
        for module in MODULES
        for used in imports_of(module)
        if part_of(used) not in {"shared", part_of(module), *MAY_USE[part_of(module)]}
    ]
    assert upward == []


def test_no_modules_import_each_other():
    order = TopologicalSorter({module: set(imports_of(module)) for module in MODULES}).static_order()
    assert set(order) == MODULES.keys()


def test_only_the_released_names_and_the_command_that_builds_mention_a_vendors_back_end():
    mentioning = {name for name, path in MODULES.items() if "cuda" in path.read_text().lower()}
    assert mentioning == {"released_names", "commands.back_ends"}


@pytest.mark.parametrize("line", RELEASED, ids=lambda line: line[0])
def test_every_released_name_is_there(line):
    module, *names = line
    found = import_module(module)
    assert [name for name in names if reduce(getattr, name.split("."), found) is None] == []


def test_a_script_of_the_first_release_runs():
    script = """
import miniapp_tools.upf
import miniapp_tools.formats.upf
import miniapp_tools.kinds.reduction.check
from miniapp_tools import upf
from miniapp_tools.checks import KINDS, reduction as checker
from miniapp_tools.reference import reduction
from miniapp_tools.reference.gauge import *

assert upf.Upf is miniapp_tools.upf.Upf is miniapp_tools.formats.upf.Upf
assert checker.check is miniapp_tools.kinds.reduction.check.check
print(reduction.answers("or", 5)["logical_or"], Problem([2, 2, 2, 4]).sites, dagger.__name__, KINDS["md"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("1.0 32 dagger md\n", "")
