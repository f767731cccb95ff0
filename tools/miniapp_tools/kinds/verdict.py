"""Judges one workload of a results file. What the results say of themselves is a claim, never evidence."""

from dataclasses import dataclass, field
from importlib import import_module

import numpy as np

from ..storage.group import Group
from ..storage.problem_hash import problem_hash
from . import KINDS
from .audit import Audit, CannotCheckError, Finding, WrongResultsError

PRECISIONS = ["double", "single", "half"]
# These kinds' tolerances are too wide to show a rounding to single precision, so their bits are looked at.
ALWAYS_INEXACT = ("lcao_scf", "pw_scf", "md")
FROM_THE_INPUT = {"cell", "atomic_numbers", "max_bond_error", "energy_drift"}
LEAST_TELLING = 1e-6
FEWEST_TELLING = 2  # So many doubles fit in single precision by chance once in 2^58 times.


@dataclass(frozen=True)
class Demands:
    """The run's options, where the buyer prescribes them."""

    precision: str | None = None
    replicate: list[int] | None = None
    recompute: bool = False
    reference: Group | None = None  # This holds the workloads of the buyer's own results.


@dataclass
class Verdict:
    claims: list[str] = field(default_factory=list)
    precision: str = "double"
    findings: list[Finding] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    obstacle: str = ""  # This says why the workload could not be checked.

    @property
    def failed(self) -> bool:
        return bool(self.faults) or not all(finding.passed for finding in self.findings)


def as_text(copies: list[int]) -> str:
    return "x".join(map(str, copies))


def open_audit(problem: Group, results: Group, demands: Demands) -> Audit:
    kind = problem.text("kind")
    if results.text("kind") != kind:
        raise WrongResultsError(f"the results are of the kind {results.text('kind')}, not {kind}")
    expected_hash = problem_hash(problem)
    if (found := results.text("problem_hash", expected_hash)) != expected_hash:
        raise WrongResultsError(
            f"the results are of another problem: its hash is {found}, not {expected_hash}"
        )

    own = problem.whole_numbers("replicate", 3, [1, 1, 1])
    problem.require(min(own) > 0, "replicate", "must be positive")
    wanted = [a * b for a, b in zip(own, demands.replicate or [1, 1, 1], strict=True)]
    copies = results.whole_numbers("replicate", 3, wanted)
    if any(a < b or a % b for a, b in zip(copies, own, strict=True)) or (
        demands.replicate and copies != wanted
    ):
        raise WrongResultsError(f"the results are for {as_text(copies)} copies, not {as_text(wanted)}")

    precision = results.text("precision", demands.precision or "double")
    results.require(precision in PRECISIONS, "precision", f"'{precision}' is unknown")
    if demands.precision not in (None, precision):
        raise WrongResultsError(f"the results are in {precision} precision, not {demands.precision}")
    audit = Audit(problem, results, copies, precision, demands.recompute)
    name = problem.name.rpartition("/")[2]
    if demands.reference and name in demands.reference.members():
        audit.reference = demands.reference.group(name)
        require_fit_reference(audit, audit.reference, expected_hash)
    return audit


def require_fit_reference(audit: Audit, reference: Group, expected_hash: str) -> None:
    found = reference.text("problem_hash")
    reference.require(
        found == expected_hash, "problem_hash", f"is {found}, but the input's is {expected_hash}"
    )
    reference.require(
        reference.whole_number("verified", 1), "verified", "says that a check of this run failed"
    )
    if (copies := reference.whole_numbers("replicate", 3)) != audit.copies:
        raise WrongResultsError(
            f"the results are for {as_text(audit.copies)} copies, and the reference for {as_text(copies)}"
        )
    precision = reference.text("precision", "double")
    reference.require(
        precision in ("double", audit.precision), "precision", f"is {precision}, too low to judge by"
    )


def rounded_to_single(audit: Audit) -> list[str]:
    """The results whose values all fit in single precision, if they are enough to rule out chance."""
    if audit.precision != "double" or audit.input.text("kind") not in ALWAYS_INEXACT:
        return []
    names, count = [], 0
    for name in sorted({finding.name for finding in audit.findings} - FROM_THE_INPUT):
        values = audit.results.array(name, audit.results.dataset(name).shape)
        # A sum that cancels may have only a few bits left.
        telling = np.unique(np.abs(values[np.abs(values) > LEAST_TELLING]))
        if telling.size and (telling.astype(np.float32) == telling).all():
            names.append(name)
            count += telling.size
    return names if count >= FEWEST_TELLING or "energy" in names else []


def judge(problem: Group, results: Group, demands: Demands) -> Verdict:
    kind = problem.text("kind")
    verdict = Verdict([kind])
    try:
        audit = open_audit(problem, results, demands)
        verdict.claims += [f"{as_text(audit.copies)} copies", f"{audit.precision} precision"]
        if variant := results.text("variant", ""):
            verdict.claims.append(f"variant {variant}")
        verdict.precision, verdict.findings, verdict.notes = audit.precision, audit.findings, audit.notes
        if results.whole_number("verified", 1) == 0:
            audit.notes.append("the run itself says that a check failed, perhaps of another variant")
        if kind not in KINDS:
            raise CannotCheckError(f"there is no check for '{kind}'")
        import_module(f".{KINDS[kind]}.check", __package__).check(audit)
    except WrongResultsError as error:
        verdict.faults.append(str(error))
    except CannotCheckError as error:
        verdict.obstacle = str(error)
    except (ArithmeticError, IndexError, ValueError) as error:  # A singular cell raises one, for example.
        verdict.obstacle = f"NumPy cannot solve it ({error}); try miniapp --dry-run on the input"
    else:
        checked = {finding.name for finding in audit.findings}
        verdict.obstacle = "" if checked else "its kind's check compared nothing"
        if rounded := rounded_to_single(audit):
            verdict.faults.append(f"{', '.join(rounded)}: rounded to single precision, but said to be double")
        verdict.faults += [
            f"{name} is no result of this problem" for name in results.members() if name not in checked
        ]
    return verdict
