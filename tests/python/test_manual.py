"""The manual agrees with the tree: its links, the examples that it quotes, and the launch parameters."""

import math
import re
from collections import Counter
from textwrap import dedent
from urllib.parse import unquote

import pytest

from helpers import ROOT, WATER

PAGES = [ROOT / "README.md", *ROOT.glob("CONTRIBUTING.md"), *sorted(ROOT.glob("docs/*.md"))]
LIBRARY = ROOT / "docs" / "library.md"
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
SOURCE_SUFFIXES = {".cpp", ".hpp"}
BAD_INPUT = 2


def prose(page):
    return FENCE.sub("", page.read_text())


def anchors(page):
    """GitHub names a heading by its words, and numbers those that repeat."""
    seen, names = Counter(), set()
    for heading in re.findall(r"^#+ +(.*?) *$", prose(page), re.MULTILINE):
        words = re.sub(r"\]\([^)]*\)", "", heading).lower()
        name = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        names.add(f"{name}-{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return names


def broken_links(page):
    def resolves(link):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or (target.suffix == ".md" and anchor in anchors(target)))

    links = re.findall(r"\]\(([^)\s]+)[^)]*\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    return [link for link in links if not re.match(r"[a-z]+:", link) and not resolves(link)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_resolves(page):
    assert broken_links(page) == []


def test_broken_links_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# The `best` one, again\n```sh\n# a comment\n[code](none.md)\n```\n"
        "[a](#the-best-one-again) [b](page.md) [c](https://example.org) `[code](none.md)`\n"
        "[d](#a-comment) ![e](lost.svg) [`f`](page.md#lost)\n"
    )
    assert broken_links(page) == ["#a-comment", "lost.svg", "page.md#lost"]


def quotations():
    """Gives each block of C++ or CMake on the library's page, with the example last linked before it."""
    text = LIBRARY.read_text()
    for block in FENCE.finditer(text):
        if block[1] in ("cpp", "cmake"):
            yield re.findall(r"\]\(\.\./examples/([^)]+)\)", text[: block.start()])[-1], block[2]


def test_the_library_page_quotes_every_example_as_it_is():
    quoted = set()
    for name, block in quotations():
        lines, length = (ROOT / "examples" / name).read_text().splitlines(keepends=True), block.count("\n")
        passages = (dedent("".join(lines[start : start + length])) for start in range(len(lines)))
        assert block in passages, f"examples/{name} does not hold:\n{block}"
        quoted.add(name)
    assert quoted >= {example.name for example in ROOT.glob("examples/*.cpp")}


def test_the_outputs_on_the_library_page_are_those_that_the_package_test_expects():
    stated = re.findall(r"It prints\s`([^`]+)`", LIBRARY.read_text())
    script = (ROOT / "tests" / "package_test.cmake").read_text()
    expected = dict(re.findall(r'expect\("([^"]+)" [^"\n]*\$\{work\}/examples/(\w+)\)', script))
    assert [f"{expected.get(line)}.cpp" for line in stated] == [
        name for name, _ in quotations() if name.endswith(".cpp")
    ]


def parameters_in_source(families):
    """Finds the strings FAMILY.NAME in src/ that are passed to get(), or that begin with such a family."""
    files = [path for path in (ROOT / "src").rglob("*") if path.suffix in SOURCE_SUFFIXES]
    source = re.sub(r"(?m)^\s*(#include|//).*", "", "\n".join(path.read_text() for path in files))
    names = set(re.findall(r'\bget\(\s*(?:text\(\s*)?"(\w+\.\w*)"', source))
    names |= set(re.findall(rf'"((?:{"|".join(families)})\.\w*)"', source))
    # The source completes these two stems, with an axis and with an argument.
    endings = {
        "grid_integration.tile_": ["0", "1", "2"],
        "covariant_derivative.": re.findall(r'look_up_team_size\([^()"]*"(\w+)"', source),
    }
    return {name + ending for name in names for ending in endings.get(name) or [""]}


def parameters_in_table():
    """Gives each row of the page's tables as a dictionary, by the columns' headings."""
    lines = (ROOT / "docs" / "launch-parameters.md").read_text().splitlines()
    headings, *rows = (
        [cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines if line[:2] == "| "
    )
    return [dict(zip(headings, row, strict=True)) for row in rows if row != headings]


def test_the_table_of_launch_parameters_lists_those_in_the_source():
    listed = [row["Name"] for row in parameters_in_table()]
    families = {name.partition(".")[0] for name in listed}
    assert sorted(listed) == sorted(parameters_in_source(families))


def chain_of_bonds(miniapp):
    """Writes a zigzag chain, which is one coupled group that is too large to be solved in registers."""
    atoms = 8
    positions = [(atom, atom % 2, 0) for atom in range(atoms)]
    return miniapp.write(
        {"kind": "constraints"},
        {
            "masses": [1] * atoms,
            "constraint_pairs": [(atom, atom + 1) for atom in range(atoms - 1)],
            "constraint_lengths": [math.sqrt(2)] * (atoms - 1),
            "x_before": positions,
            "x_unconstrained": positions,
            "dt": 1,
        },
    )


@pytest.mark.parametrize(
    "row", [row for row in parameters_in_table() if "CPU" in row["Read on"]], ids=lambda row: row["Name"]
)
def test_a_launch_parameter_has_the_range_and_the_step_in_the_table(miniapp, row):
    name, step = row["Name"], int(row["Step"])
    family = name.partition(".")[0]
    if name == "constraints.team_size":
        problem = [chain_of_bonds(miniapp)]
    else:
        problem = [WATER, "--only", "reduction_sum" if family == "reduction" else family]
    variant = "parent" if name == "grid_integration.batch_mib" else "portable"
    too_large = int(row["Range"].split()[-1]) + step
    done = miniapp.call(*problem, "--variant", variant, "--repeat", 1, "--launch", f"{name}={too_large}")
    multiple = f"a multiple of {step} " if step > 1 else ""
    assert done.returncode == BAD_INPUT
    assert f"{name} is {too_large}, but must be {multiple}from {row['Range']}\n" in done.stderr
