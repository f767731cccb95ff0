"""CONTRIBUTING.md's example kind, which the tests' build adds to a program of its own with one line."""

import pytest

from helpers import EXECUTABLE, Program

LENGTH = 1001


@pytest.fixture
def with_triad(tmp_path):
    executable = EXECUTABLE.resolve().with_name("miniapp_with_triad")
    if not executable.exists():
        pytest.skip(f"there is no {executable}: build with --tests")
    return Program(executable, tmp_path)


@pytest.mark.parametrize(("precision", "real_bytes"), [("double", 8), ("single", 4)])
def test_the_harness_gives_a_new_kind_the_programs_options(with_triad, precision, real_bytes):
    file = with_triad.write({"kind": "stream_triad", "length": LENGTH})
    outcome = with_triad.run(file, "--precision", precision, "--variant", "all", "--replicate", "2x1x1")
    assert outcome.checks() == {"every value, from the seed": True}
    (kernel,) = outcome.workload["kernels"]
    assert (kernel["name"], kernel["variant"], kernel["precision"]) == ("triad", "portable", precision)
    assert (kernel["flops"], kernel["bytes"]) == (2 * 2 * LENGTH, 3 * 2 * LENGTH * real_bytes)
    assert outcome.workload["figure_of_merit"]["value"] == pytest.approx(
        kernel["bytes"] / kernel["seconds"]["median"]
    )


def test_the_kind_is_known_only_where_it_is_registered(miniapp, with_triad):
    file = with_triad.write({"kind": "stream_triad", "length": 0})
    assert "length" in with_triad.refusal(file)
    assert "kind" in miniapp.refusal(file)
