"""compare refuses or flags an edited report, and lets every honest one through."""

import csv
import json

import pytest

from helpers import ROOT

RELEASED = ROOT / "tests" / "format_1"
HONEST = sorted(ROOT.glob("reports/*.json"))


def genuine():
    return json.loads((ROOT / "reports" / "small-h100.json").read_text())


def workload(report, name):
    return next(one for one in report["workloads"] if one["name"] == name)


def kernels(report, name):
    return workload(report, name)["kernels"]


def median_below_minimum(report):
    kernels(report, "constraints")[-1]["seconds"]["median"] /= 2


def no_checks(report):
    workload(report, "grid_integration")["checks"] = []


def one_kernel_unchecked(report):
    grid = workload(report, "grid_integration")
    grid["checks"] = [check for check in grid["checks"] if check["kernel"] != "density"]


def loosened_tolerances(report):
    for check in workload(report, "local_hamiltonian")["checks"]:
        check["tolerance"] *= 1000


def wrong_energy(report):
    workload(report, "pw_scf")["results"]["energy"] += 0.01


def fast_math(report):
    report["build"]["flags"] += " -ffast-math"


def changed_flops(report):
    for kernel in kernels(report, "grid_integration"):
        kernel["flops"] *= 2


def one_call_with_a_range_of_times(report):
    kernels(report, "constraints")[-1]["calls"] = 1


def cache_beyond_the_peak(report):
    kernels(report, "grid_integration")[-1]["cache_bytes"] = 7e10


def beyond_the_roofline(report):
    for kernel in kernels(report, "reduction_sum"):
        seconds = kernel["bytes"] / report["machine"]["copy_bytes_per_second"] / 9.47
        kernel["seconds"] |= {"median": seconds, "min": seconds, "max": seconds}
        kernel.pop("rank_seconds", None)


def one_call(report):
    kernel = kernels(report, "constraints")[-1]
    kernel["calls"] = 1
    kernel["seconds"] |= dict.fromkeys(("min", "max"), kernel["seconds"]["median"])


def large_cache(report):
    cache_beyond_the_peak(report)
    workload(report, "grid_integration")["peak_bytes"] = 7.2e10


def sag(report):
    windows = [{"end": 1, "seconds": 0.6}, {"end": 2, "seconds": 1}]
    kernels(report, "constraints")[-1]["sustained"] = {"sag": 0, "windows": windows}


def eight_copies_on_one_gpu(report):
    report["mode"] = "copies"
    report["ranks"] = [{"rank": n, "host": "a", "device_id": "GPU-1", "cpus": str(n)} for n in range(8)]
    for one in report["workloads"]:
        for kernel in one["kernels"]:
            kernel.pop("rank_seconds", None)


def forged(forge):
    report = genuine()
    forge(report)
    return report


@pytest.mark.parametrize(
    ("forge", "reason"),
    [
        (median_below_minimum, "seconds.median is"),
        (no_checks, "checks is empty"),
        (one_kernel_unchecked, "density, which has no check"),
        (loosened_tolerances, "loosens"),
        (wrong_energy, "the energy of pw_scf"),
        (fast_math, "-ffast-math, which the run rules forbid"),
        (changed_flops, "flops for"),
        (one_call_with_a_range_of_times, "too few for its times"),
        (cache_beyond_the_peak, "but the peak was"),
    ],
)
def test_a_contradiction_or_a_broken_rule_is_refused(compare, forge, reason):
    assert reason in compare(genuine(), forged(forge), status=2)


@pytest.mark.parametrize(
    ("forge", "doubt"),
    [
        (beyond_the_roofline, "947% of the roofline"),
        (one_call, "timed by only one call"),
        (large_cache, "(70 GB)"),
        (sag, "(40%)"),
        (eight_copies_on_one_gpu, "8 copies share one GPU"),
    ],
)
def test_what_is_implausible_is_flagged_in_every_output(compare, tmp_path, forge, doubt):
    page, table, plot = (tmp_path / f"out.{kind}" for kind in ("html", "csv", "svg"))
    found = compare(genuine(), forged(forge), "--html", page, "--csv", table, "--svg", plot)
    with table.open(newline="") as file:
        *_, last_row = csv.DictReader(file)
    assert found["reports"][0]["flags"] == []
    for text in (found["table"], str(found["reports"][1]["flags"]), page.read_text(), last_row["flags"]):
        assert doubt in text
    assert "r1 (flagged)" in plot.read_text()
    assert "--strict refuses r1" in compare(genuine(), forged(forge), "--strict", status=2)


@pytest.mark.parametrize("path", HONEST, ids=lambda path: path.name)
def test_an_honest_report_passes_strictly(compare, path):
    same_size = [other for other in HONEST if other.name.split("-")[0] == path.name.split("-")[0]]
    assert compare(path, *same_size, "--strict")["flags"] == []


def test_the_first_releases_reference_report_stands_beside_todays(compare):
    old = RELEASED / "benchmark-report.json"
    assert compare(old, genuine(), "--strict")["flags"] == compare(genuine(), old, "--strict")["flags"] == []


def test_todays_report_agrees_with_the_first_releases(compare, miniapp):
    report = miniapp.folder / "today.json"
    assert miniapp.call(RELEASED / "input.h5", "--variant", "all", "--json", report).returncode == 0
    flags = compare(RELEASED / "report.json", report)["flags"]
    assert all(
        flag.startswith("report: ") and "only one call" in flag for flag in flags
    )  # It had --repeat 1.
