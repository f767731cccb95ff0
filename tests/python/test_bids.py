"""Weights, prices, repeats and projections, on reports whose timings are known."""

import json
import math

import pytest

from miniapp_tools.cli import main
from reports import kernel, lincs, ranks, report, workload


def two_kinds(bonds, total, **more):
    return report(
        workload("bonds", "constraints", kernel("lincs", bonds)),
        workload("sum", "reduction", kernel("sum", total)),
        **more,
    )


def repeats(folder, *runs):
    folder.mkdir()
    for n, run in enumerate(runs):
        (folder / f"{n}.json").write_text(json.dumps(run))
    return folder


def test_a_hand_tuned_variant_raises_the_score_but_not_the_portable_score(compare):
    tuned = report(workload("bonds", "constraints", kernel("lincs", 2), kernel("lincs", 1, "native")))
    only_native = report(workload("bonds", "constraints", kernel("lincs", 1, "native")))
    found = compare(lincs(4), tuned, only_native)
    assert (found["scores"], found["portable_scores"]) == ([1, 4, 4], [1, 2, None])
    assert "r2: has no portable score" in found["table"]


def test_weights_shift_the_score(compare):
    runs = two_kinds(16, 1), two_kinds(1, 1)
    for weights, score in [("constraints=1", 4), ("constraints=3", 8), ("reduction=0", 16)]:
        assert compare(*runs, "--weights", weights)["scores"] == pytest.approx([1, score])
    assert "lattice" in compare(*runs, "--weights", "lattice=2", status=2)
    compare(*runs, "--weights", "constraints=0,reduction=0", status=2)


def test_prices_and_power_are_those_of_a_node(compare):
    runs = two_kinds(8, 16), two_kinds(1, 2, ranks=ranks(2, per_node=1))
    found = compare(*runs, "--price", "10,20", "--power", "500,800")["reports"]
    assert [[one[key] for key in ("per_price", "per_kilowatt", "joules")] for one in found] == [
        pytest.approx([0.1, 2, 500 * 24]),
        pytest.approx([0.2, 5, 2 * 800 * 3]),
    ]
    assert "one for each" in compare(*runs, "--price", "1,2,3", status=2)


def test_repeats_give_students_interval(compare, tmp_path):
    # The logarithms of the scores are 0, 0.1 and 0.2, and t is 4.3027 for two degrees of freedom.
    bid = repeats(tmp_path / "bid", *(lincs(math.exp(-step)) for step in (0, 0.1, 0.2)))
    pooled = compare(lincs(1), bid)["reports"][1]
    half = 4.3027 * 0.1 / math.sqrt(3)
    assert (pooled["runs"], pooled["score"]) == (3, pytest.approx(math.exp(0.1)))
    assert pooled["interval"] == pytest.approx([math.exp(0.1 - half), math.exp(0.1 + half)], rel=1e-4)


def test_bids_within_their_scatter_cannot_be_told_apart(compare, tmp_path):
    a, b, c = (
        repeats(tmp_path / name, *(lincs(seconds * noise) for noise in (1, 1.03, 1.06, 1.1, 1.14)))
        for name, seconds in zip("abc", (2, 1.94, 1.5), strict=True)
    )
    found = compare(a, b, c)
    (statement,) = found["statements"]
    assert statement.startswith("b and a cannot be told apart")
    assert statement in found["table"]


def test_repeats_must_be_separate_runs_of_one_machine(compare, tmp_path):
    copied = repeats(tmp_path / "copied", lincs(1), lincs(1))
    assert "the very same times" in compare(lincs(2), copied)["flags"][0]
    mixed = repeats(tmp_path / "mixed", lincs(1), lincs(2, machine={"device": "Y"}))
    assert "differ in their device" in compare(lincs(2), mixed, status=2)


def test_a_projection_is_marked_and_held_against_the_delivery(compare, tmp_path):
    basis, promise, page = tmp_path / "basis.json", tmp_path / "promise.json", tmp_path / "page.html"
    basis.write_text(json.dumps(two_kinds(8, 8)))

    def project(source, speed_ups, output=promise):
        return main(["project", str(source), "--device", "Next", "--speed-ups", speed_ups, "-o", str(output)])

    assert project(basis, "constraints=4") == 0
    found = compare(basis, promise, "--html", page)
    assert [(one["score"], one["projected"]) for one in found["reports"]] == [(1, False), (2, True)]
    for text in (found["table"], page.read_text()):
        assert "promise is a projection from X, and was not measured" in text
    late = compare(promise, two_kinds(4, 8), "--threshold", 1, status=1)
    assert "delivers 71% of the projection per node, and falls short in constraints (50%)" in late["table"]
    compare(promise, two_kinds(2, 8), "--threshold", 1)

    assert project(basis, "lattice=2") == project(promise, "reduction=2", tmp_path / "again.json") == 2
    assert project(basis, "reduction=2", basis) == main(["fleet", str(promise)]) == 2
