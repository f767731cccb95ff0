"""Two runs of one problem do the same work, are held to the same tolerances, and get the same answers."""

import math

from ..model import InputError
from ..text import printable
from .report import Problem, Report

COUNT_ROUNDING = 1e-3  # Rounding decides whether a few grid points lie within a cutoff.
TOLERANCE_ROUNDING = 1.5  # Some tolerances follow from the size of the results.
SINCE_TIGHTENED = ("forces against finite differences",)  # The first release allowed more in these.
SCFS = ("lcao_scf", "pw_scf", "md")
ENERGY_PER_ATOM = 4e-6 / 3  # Each of two SCFs may miss by half of this many Hartree.
# The other answers may differ by these fractions of themselves, or of 1 if they are smaller.
ANSWERS = ("energy", "initial_energy", "electrons", "plaquette", "sum")
DOUBLE_DIFFERENCE, LOWER_DIFFERENCE = 1e-8, 1e-2


def same_size(a: Problem, b: Problem) -> bool:
    return a.sizes == b.sizes and (a.replicate == b.replicate or None in (a.replicate, b.replicate))


def refuse(report: Report, fault: str) -> None:
    raise InputError(printable(f"{report.path}: {fault}"))


def require_same_counts(reference: Report, report: Report) -> None:
    for kernel in reference.timings.keys() & report.timings.keys():
        problem = report.problems[kernel.workload]
        if not same_size(problem, reference.problems[kernel.workload]):
            continue
        for timing in report.timings[kernel].values():
            for name in ("flops", "bytes"):
                found, expected = getattr(timing, name), getattr(reference.scored(kernel), name)
                # The first release counted an SCF's work in another way.
                excused = problem.kind in SCFS and report.dated != reference.dated
                if not (excused or math.isclose(found, expected, rel_tol=COUNT_ROUNDING)):
                    refuse(
                        report,
                        f"counts {found:g} {name} for {kernel.name} in {kernel.workload}, "
                        f"where {reference.path} counts {expected:g}",
                    )


def require_same_tolerances(first: Report, second: Report, name: str) -> None:
    for strict, loose in ((first, second), (second, first)):
        for (kernel, check), tolerance in loose.problems[name].tolerances.items():
            allowed = strict.problems[name].tolerances.get((kernel, check), math.inf)
            excused = check in SINCE_TIGHTENED and strict.dated and not loose.dated
            if tolerance > TOLERANCE_ROUNDING * allowed and not excused:
                refuse(
                    loose, f"loosens '{check}' in {name} to {tolerance:g}, from {allowed:g} in {strict.path}"
                )


def require_same_answers(reference: Report, report: Report, name: str) -> None:
    expected, found = reference.problems[name], report.problems[name]
    precisions = {
        reference.scored(kernel).precision for kernel in reference.timings if kernel.workload == name
    }
    fraction = LOWER_DIFFERENCE if precisions & {"single", "half"} else DOUBLE_DIFFERENCE
    for key in ANSWERS:
        if (answer := expected.results.get(key)) is None:
            continue
        atoms = expected.sizes.get("atoms")
        by_atoms = expected.kind in SCFS and isinstance(atoms, int)
        allowed = ENERGY_PER_ATOM * max(atoms or 0, 3) if by_atoms else fraction * max(abs(answer), 1)
        if not abs(found.results.get(key, math.nan) - answer) <= allowed:
            stated = found.results.get(key, "missing")
            refuse(report, f"the {key} of {name} is {stated}, but {answer} in {reference.path}")


def require_agreement(reference: Report, report: Report) -> None:
    require_same_counts(reference, report)
    for name, problem in reference.problems.items():
        if same_size(problem, report.problems[name]):
            require_same_tolerances(reference, report, name)
            require_same_answers(reference, report, name)
