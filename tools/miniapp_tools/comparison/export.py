"""A comparison for programs and for spreadsheets."""

import csv
import io
import json
from dataclasses import asdict
from typing import Any

from ..released_names import RELEASED_GAIN
from .scaling import sweeps
from .score import Comparison, Scores


def timing_rows(comparison: Comparison) -> list[dict[str, Any]]:
    """One for each variant of each kernel. That which stands for its kernel in the score has the weight."""
    rows = []
    for report, scores in zip(comparison.reports, comparison.scores, strict=True):
        for kernel in comparison.kernels:
            for timing in report.timings[kernel].values():
                scored = timing is report.scored(kernel)
                rows.append(
                    {
                        "report": report.label,
                        "device": report.device,
                        "workload": kernel.workload,
                        "kind": report.problems[kernel.workload].kind,
                        "kernel": kernel.name,
                        **asdict(timing),
                        "roofline_fraction": report.roofline_fraction(timing),
                        "weight": comparison.weights.get(kernel, 0) if scored else 0,
                        "speed_up": comparison.speed_up(
                            report, kernel, "scored" if scored else timing.variant
                        ),
                        "score": scores.score,
                        "portable_score": scores.portable,
                        "projected": report.projection is not None,
                        "flags": "; ".join(report.flags),
                    }
                )
    return rows


def figures(scores: Scores) -> dict[str, Any]:
    """The keys are those of format version 1."""
    keys = {"native_over_portable": RELEASED_GAIN}
    return {keys.get(name, name): value for name, value in asdict(scores).items()}


def as_json(comparison: Comparison) -> bytes:
    document = {
        "format_version": 1,
        "scores": [one.score for one in comparison.scores],
        "portable_scores": [one.portable for one in comparison.scores],
        "reports": [
            {"label": report.label, "file": str(report.path), "device": report.device, **figures(scores)}
            | {
                "projected": report.projection is not None,
                "runs": len(report.repeats) or 1,
                "flags": report.flags,
            }
            for report, scores in zip(comparison.reports, comparison.scores, strict=True)
        ],
        "performance_portability": {
            "application": comparison.application_portability,
            "architectural": comparison.architectural_portability,
        },
        "kernels": timing_rows(comparison),
        "sweeps": [asdict(sweep) for sweep in sweeps(comparison)],
        "statements": comparison.statements,
        "flags": comparison.flags,
        "notes": comparison.notes,
    }
    return (json.dumps(document, indent=2) + "\n").encode()


def as_cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value


def as_csv(comparison: Comparison) -> bytes:
    rows, text = timing_rows(comparison), io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(rows[0])
    writer.writerows(map(as_cell, row.values()) for row in rows)
    return text.getvalue().encode()
