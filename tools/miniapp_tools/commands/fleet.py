"""Sets each node's report against the median of them all, and names the slow nodes."""

import argparse
from pathlib import Path

from ..comparison.fleet import Fleet
from ..model import InputError
from ..output import replace_file
from ..text import printable
from .arguments import check_all_outputs, names, positive, reports_in
from .output_kinds import FLEET_PAGE, HOSTS

MOST_SLOW, MOST_OTHERS = 10, 3  # So many lines of each list keep the output to one screen.
PERCENT = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reports", type=Path, nargs="+", metavar="REPORT.json", help="one for each node, or folders of them")
    add(
        "--slower",
        type=positive,
        default=20,
        metavar="PERCENT",
        help="a slow node takes so much longer in some kind (default: 20)",
    )
    add("--only", type=names, metavar="NAME,...", help="judge by these workloads only")
    add("--html", type=Path, metavar="FILE", help="one page, with each kernel's distribution")
    add("--hosts", type=Path, metavar="FILE", help="the names of all the slow nodes, one on each line")


def listing(title: str, lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - MOST_OTHERS} more"] * (len(lines) > MOST_OTHERS)
    return ["\n  ".join([title, *map(printable, lines[:MOST_OTHERS]), *more])] * bool(lines)


def run(arguments: argparse.Namespace) -> int:
    paths = [path for given in arguments.reports for path in reports_in(given)]
    check_all_outputs({FLEET_PAGE: arguments.html, HOSTS: arguments.hosts}, paths)
    fleet = Fleet(paths, arguments.slower / PERCENT, arguments.only)
    if arguments.html:
        from ..comparison import fleet_page  # Matplotlib is slow to import.

        replace_file(arguments.html, fleet_page.as_html(fleet))
    if arguments.hosts:
        hosts = dict.fromkeys(node.host for node in fleet.slow)
        replace_file(arguments.hosts, "".join(f"{line}\n" for line in ["# slow nodes", *hosts]).encode())
    parts = [f"{len(fleet.nodes)} nodes of {fleet.example.device}", fleet.kinds_table().as_text()]
    parts += [fleet.slow_table(MOST_SLOW).as_text()] * bool(fleet.slow)
    parts += (
        listing("Not verified", fleet.failed)
        + listing("Unusable", fleet.unusable)
        + listing("Flags", fleet.flagged)
    )
    print(*parts, fleet.verdict(), sep="\n\n")
    if fleet.unusable:
        raise InputError(fleet.unusable[0])
    return 1 if fleet.slow or fleet.failed else 0
