"""What the check of one workload is given, and what it finds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..model import Answers, Floats
from ..storage.group import Group, Shape, fits
from . import SOURCE

REFERENCE = "the reference run"


class WrongResultsError(Exception):
    """The results fail in a way that ends their workload's check."""


class CannotCheckError(Exception):
    """There is nothing independent to compare a workload's results with."""


@dataclass(frozen=True)
class Finding:
    name: str  # This names the result.
    against: str
    error: float
    tolerance: float

    @property
    def passed(self) -> bool:
        return self.error <= self.tolerance  # A NaN makes this false.


@dataclass
class Audit:
    input: Group  # The input is the buyer's own, and so is trusted.
    results: Group
    copies: list[int]  # Along each axis, this is the input's `replicate` times that of the run.
    precision: str  # The results claim this precision.
    recompute: bool = False  # This asks for even the stored answers to be computed.
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # A note says what the check leaves out.
    reference: Group | None = None  # These are the results of the buyer's own run, and so are trusted.

    @property
    def copy_count(self) -> int:
        return math.prod(self.copies)

    @property
    def as_in_file(self) -> bool:
        """Whether the run added no replication to the input's own."""
        return self.copies == self.input.whole_numbers("replicate", 3, [1, 1, 1])

    def by_precision(self, double: float, single: float, half: float | None = None) -> float:
        """A kind with no `half` runs in single precision when asked for it."""
        return {"double": double, "single": single, "half": half or single}[self.precision]

    def result(self, name: str, shape: Shape) -> Floats:
        if name not in self.results.members():
            raise WrongResultsError(f"{name} is missing")
        found = self.results.dataset(name).shape
        if not fits(found, shape):
            raise WrongResultsError(f"{name} has the shape {found}, not {shape}")
        values = self.results.array(name, shape, finite=False)
        if not np.isfinite(values).all():
            raise WrongResultsError(f"{name} holds a value that is not finite")
        return values

    def expects(self, name: str, kernel: str) -> bool:
        """For an unscored kernel's result, which a file with no problem hash may lack."""
        expected = name in self.results.members() or "problem_hash" in self.results.attributes()
        if not expected:
            self.notes.append(f"{kernel} left no result, so it is not checked")
        return expected

    def record(self, name: str, against: str, error: float, tolerance: float) -> None:
        """The error must depend on every value of the result. A result with no record fails the check."""
        self.findings.append(Finding(name, against, float(error), float(tolerance)))

    def compare(
        self,
        name: str,
        expected: ArrayLike,
        tolerance: float,
        *,
        relative: bool = True,
        against: str = "NumPy",
    ) -> None:
        """Every value of a result. A relative error is a fraction of the largest expected value."""
        expected = np.asarray(expected, dtype=np.float64)
        error = np.abs(self.result(name, expected.shape) - expected).max(initial=0)
        scale = np.abs(expected).max(initial=0) if relative else 1
        self.record(name, against, error / (scale or 1), tolerance)

    def compare_with_reference(
        self, name: str, shape: Shape, tolerance: float, relative: bool = False
    ) -> Floats:
        assert self.reference
        expected = self.reference.array(name, shape)
        self.compare(name, expected, tolerance, relative=relative, against=REFERENCE)
        return self.result(name, expected.shape)

    def stored(self, name: str, shape: Shape) -> Floats | None:
        """The input's stored answer, if it has one."""
        if "expected" in self.input.members() and name in self.input.group("expected").members():
            return self.input.group("expected").array(name, shape)
        return None

    def answers(
        self,
        shapes: dict[str, Shape],
        compute: Callable[[], Answers],
        stored_apply: bool = True,
        slow: bool = False,
    ) -> tuple[Answers, str]:
        """The answers and their origin: the input's, if NumPy gave them all, and else computed now.

        Answers that are `slow` to compute come from the buyer's own run, if there is one.
        """
        if stored_apply and not self.recompute and "expected" in self.input.members():
            group = self.input.group("expected")
            if all(
                name in group.members()
                and group.source(name) == SOURCE
                and fits(group.dataset(name).shape, shape)
                for name, shape in shapes.items()
            ):
                return {name: group.array(name, shape) for name, shape in shapes.items()}, "NumPy, stored"
        if slow and self.reference and not self.recompute:
            return {name: self.reference.array(name, shape) for name, shape in shapes.items()}, REFERENCE
        return compute(), "NumPy"

    def given(self, shapes: dict[str, Shape]) -> dict[str, Floats]:
        """Those of the optional arrays that the input supplies."""
        return {name: self.input.array(name, shapes[name]) for name in shapes if name in self.input.members()}
