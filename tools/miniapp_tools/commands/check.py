"""Confirms that results belong to an input and are right, in NumPy and with none of the program's code."""

import argparse
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from ..kinds.verdict import PRECISIONS, Demands, Verdict, judge
from ..model import InputError
from ..storage.group import open_file
from ..text import printable
from .arguments import names, replication

COPYABLE = (
    "The input has stored answers, which anyone can copy, so this pass does not show that anything ran. "
    "miniapp-tools tender makes a problem that has none."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT.h5", help="your own copy")
    add("results", type=Path, metavar="RESULTS.h5", help="from miniapp --output")
    add(
        "--reference",
        type=Path,
        metavar="MINE.h5",
        help="your own run's results, for what NumPy cannot solve",
    )
    add("--only", type=names, metavar="NAME,...", help="check these workloads only")
    add("--precision", choices=PRECISIONS, help="fail any other (default: the one that the results name)")
    add("--replicate", type=replication, metavar="AxBxC", help="fail any other (default: as the results say)")
    add("--recompute", action="store_true", help="do not use NumPy's answers that the input has stored")


def show(name: str, verdict: Verdict) -> None:
    lines = [f"{name}: {', '.join(verdict.claims)}" if verdict.claims else name]
    lines += [
        f"  {'PASS' if one.passed else 'FAIL'}  {one.name:<28} error {one.error:7.1e}"
        f"  tolerance {one.tolerance:7.1e}  against {one.against}"
        for one in verdict.findings
    ]
    lines += [f"  FAIL  {fault}" for fault in verdict.faults]
    lines += [f"  NOT CHECKED: {verdict.obstacle}"] if verdict.obstacle else []
    lines += [f"  note  {note}" for note in verdict.notes]
    print(*map(printable, lines), sep="\n", flush=True)


def conclusion(verdicts: dict[str, Verdict], workloads: int) -> str:
    if failed := [name for name, verdict in verdicts.items() if verdict.failed]:
        return f"FAIL: {', '.join(failed)}"
    for name, verdict in verdicts.items():
        if verdict.obstacle:
            raise InputError(f"{name} cannot be checked: {verdict.obstacle}; --only leaves a workload out")
    text = f"PASS: the results of {len(verdicts)} of the input's {workloads} workloads are right"
    if lower := sorted({verdict.precision for verdict in verdicts.values()} - {"double"}):
        text += f", but only to the looser tolerances of {' and '.join(lower)} precision, which they claim"
    return text


def run(arguments: argparse.Namespace) -> int:
    mine = arguments.reference
    if mine and mine.samefile(arguments.results):
        raise InputError(f"{mine}: is the file that is being checked, so it cannot be the reference")
    with (
        open_file(arguments.input, "miniapp") as input_root,
        open_file(arguments.results, "miniapp-results") as results_root,
        open_file(mine, "miniapp-results") if mine else nullcontext() as reference_root,
        np.errstate(all="ignore"),  # An overflow fails its check.
    ):
        reference = reference_root.group("workloads") if reference_root else None
        demands = Demands(arguments.precision, arguments.replicate, arguments.recompute, reference)
        problems, results = input_root.group("workloads"), results_root.group("workloads")
        problems.require(problems.members(), "", "is empty")
        for name in arguments.only or []:
            problems.require(name in problems.members(), name, "there is no such workload")
        verdicts = {}
        for name in arguments.only or sorted({*problems.members(), *results.members()}):
            if name not in results.members():
                verdicts[name] = Verdict(faults=["the results lack this workload"])
            elif name not in problems.members():
                verdicts[name] = Verdict(faults=["the input has no such workload"])
            else:
                verdicts[name] = judge(problems.group(name), results.group(name), demands)
            show(name, verdicts[name])
        print(f"\n{printable(conclusion(verdicts, len(problems.members())))}")
        if not any(verdict.failed for verdict in verdicts.values()) and any(
            "expected" in problems.group(name).members() for name in verdicts
        ):
            print(COPYABLE)
    return 1 if any(verdict.failed for verdict in verdicts.values()) else 0
