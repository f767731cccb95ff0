"""Judges one workload of a results file. What the results say of themselves is a claim, never evidence."""

from dataclasses import dataclass, field
from importlib import import_module

from ..storage.group import Group
from ..storage.problem_hash import problem_hash
from . import KINDS
from .audit import Audit, CannotCheckError, Finding, WrongResultsError

PRECISIONS = ["double", "single", "half"]


@dataclass(frozen=True)
class Demands:
    """The run's options, where the buyer prescribes them."""

    precision: str | None = None
    replicate: list[int] | None = None
    recompute: bool = False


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
    return Audit(problem, results, copies, precision, demands.recompute)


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
        verdict.faults += [
            f"{name} is no result of this problem" for name in results.members() if name not in checked
        ]
    return verdict
