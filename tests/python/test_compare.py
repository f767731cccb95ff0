"""Scores of reports whose timings are known."""

import csv
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from miniapp_tools.commands.compare import load
from reports import kernel, lincs, ranks, report, workload


def test_known_timings_give_the_known_score(compare):
    def run(density, matrix, force, bonds):
        times = {"density": density, "potential_matrix": matrix, "force_stress": force}
        grid = workload("grid", "grid_integration", *(kernel(*item) for item in times.items()))
        return report(grid, workload("bonds", "constraints", kernel("lincs", bonds)))

    # The grid's speed-ups are 2, 4 and 8, with the mean 4; the bonds' is 9.
    found = compare(run(2, 8, 4, 9), run(1, 2, 0.5, 1), run(4, 16, 8, 18))
    assert found["scores"] == [1, pytest.approx(6, rel=1e-14), pytest.approx(0.5, rel=1e-14)]
    assert [row["speed_up"] for row in found["kernels"] if row["report"] == "r1"] == [2, 4, 8, 9]
    assert "6.00" in found["table"]


def test_no_kernel_counts_twice(compare):
    def run(scale):
        shifts = [kernel(f"shift_{n}", 1) for n in range(8)]
        return report(
            workload("a", "constraints", kernel("lincs", 1), kernel("velocity_projection", scale)),
            workload("b", "constraints", kernel("lincs", 1), kernel("lincs", scale, "parent")),
            workload("gauge", "covariant_derivative", *shifts, kernel("laplacian", 1)),
            workload("scf", "lcao_scf", kernel("scf_iteration", 1), kernel("density", scale)),
            workload("md", "md", kernel("scf_iteration", scale)),
            workload("new", "never_heard_of", kernel("x", 1), kernel("y", 1)),
        )

    found = compare(run(1), run(1e-3))
    assert found["scores"] == [1, 1]
    weights = {(row["workload"], row["kernel"]): row["weight"] for row in found["kernels"] if row["weight"]}
    assert weights == {
        **{(name, "lincs"): 1 / 8 for name in "ab"},
        **{("gauge", f"shift_{n}"): 1 / 64 for n in range(8)},
        ("gauge", "laplacian"): 1 / 8,
        ("scf", "scf_iteration"): 1 / 4,
        **{("new", name): 1 / 8 for name in "xy"},
    }


@pytest.mark.parametrize("native", ["native", "cuda"])
def test_variants_are_scored_apart_and_give_pennycooks_metric(compare, native):
    def run(copy_rate, matrix_rate, **seconds):
        one = report(workload("w", "reduction", *(kernel("sum", t, name) for name, t in seconds.items())))
        one["machine"] |= {
            "copy_bytes_per_second": copy_rate,
            "matrix_flops_per_second": {"double": matrix_rate},
        }
        return one

    faster = run(1e12, 1e11, parent=2, portable=0.4, **{native: 0.2})
    found = compare(run(1e9, 1e12, parent=6, portable=2), faster)
    gpu = {name: value for name, value in found["reports"][1].items() if isinstance(value, float)}
    assert gpu == pytest.approx(
        {"score": 10, "per_node": 10, "portable": 5, "parent": 3, "tuned": 10, "tuned_over_parent": 10}
        | {"cuda_over_portable": 2, "application_efficiency": 0.5, "architectural_efficiency": 0.2}
    )
    assert found["performance_portability"] == pytest.approx({"application": 2 / 3, "architectural": 2 / 7})


def test_the_two_names_of_a_back_ends_own_variant_are_one(compare, tmp_path):
    def run(*timings):
        return report(workload("w", "reduction", *(kernel("sum", t, name) for name, t in timings)))

    old, new = run(("portable", 1), ("cuda", 6)), run(("portable", 1), ("native", 2), ("cuda", 0.1))
    found = compare(old, new)
    assert [(row["variant"], row["speed_up"]) for row in found["kernels"][2:]] == [
        ("portable", 1),
        ("native", 3),
    ]
    assert "native/portable" in found["table"]
    assert load([tmp_path / "r1.json"]).scores[0].cuda_over_portable == 0.5
    new["workloads"][0]["kernels"][1:] = [kernel("sum", 2, "native", precision="single")]
    assert "different precisions" in compare(old, new, status=2)


def test_scores_per_node_and_for_a_system_meet_a_threshold(compare):
    runs = lincs(8), lincs(1, ranks=ranks(8, per_node=4))
    scores = compare(*runs, "--nodes", "10,50")["reports"]
    assert [[one[name] for name in ("score", "per_node", "system")] for one in scores] == [
        [1, 1, 10],
        pytest.approx([8, 4, 200]),
    ]
    assert "PASS" in compare(*runs, "--threshold", 4)["table"]
    assert "FAIL" in compare(*runs, "--threshold", 4.01, status=1)["table"]
    compare(*runs, "--nodes", 50, "--threshold", 200)
    compare(*runs, "--nodes", 49, "--threshold", 200, status=1)
    assert "one for each" in compare(*runs, "--nodes", "1,2,3", status=2)
    assert "reference" in compare(runs[0], "--threshold", 1, status=2)


def test_ranks_give_strong_and_weak_scaling(compare):
    larger = report(workload("bonds", "constraints", kernel("lincs", 10, flops=8e9), problem={"atoms": 48}))
    found = compare(
        lincs(8),
        lincs(2.5, ranks=ranks(4)),
        lincs(5, ranks=ranks(2)),
        larger | {"ranks": ranks(2)},
        lincs(16, ranks=ranks(4), mode="copies"),
        "--any-size",
    )
    assert {one["title"]: (one["steps"], one["speed_ups"]["bonds"]) for one in found["sweeps"]} == {
        "Strong scaling": ([1, 2, 4], pytest.approx([1, 1.6, 3.2])),
        "Weak scaling": ([1, 2, 4], pytest.approx([1, 1.6, 2])),
    }
    assert "3.20 (80%)" in found["table"]


def test_a_reports_own_count_of_work_is_held_to_the_references(compare):
    inflated = report(workload("bonds", "constraints", kernel("lincs", 1, flops=4e12)))
    for options in ([], ["--any-size"]):
        assert "counts 4e+12 flops for lincs" in compare(lincs(1), inflated, *options, status=2)


FAULTS = [
    ("verified", False, "not verified"),
    ("complete", False, "ended early"),
    ("workloads/0/verified", False, "not verified: bonds"),
    ("workloads/0/kernels/0/verified", False, "not verified: bonds"),
    ("workloads/0/checks/0/error", 1e-3, "failed 'stored'"),
    ("workloads/0/checks/0/error", None, "failed 'stored'"),
    ("workloads/0/checks/0/error", float("nan"), "failed 'stored'"),
    ("workloads/0/problem/atoms", 48, "different problems: bonds has atoms 24 and 48"),
    ("workloads/0/problem_hash", "02", "different problems: bonds has the hashes 01 and 02"),
    ("workloads/0/replicate", [1, 2, 1], "different problems: bonds has replicate"),
    ("workloads/0/name", "other", "only one has the workload bonds"),
    ("workloads/0/kind", "md", "of the kinds constraints and md"),
    ("workloads/0/kernels/0/precision", "single", "different precisions"),
    ("workloads/0/kernels/0/name", "other", "lacks the kernel lincs"),
    ("workloads/0/kernels", [], "workloads[0].kernels is empty"),
    ("workloads/0/kernels/0/seconds", 1, "workloads[0].kernels[0].seconds must be an object"),
    *(
        ("workloads/0/kernels/0/seconds/median", bad, "median must")
        for bad in (0, -1, "1", True, 1e-320, 1e999)
    ),
    ("workloads", [], "workloads is empty"),
    ("workloads", [1], "workloads must be a list of objects"),
    ("verified", "true", "verified must be true or false"),
    ("format_version", 2, "format_version is not 1"),
]


@pytest.mark.parametrize(("place", "value", "reason"), FAULTS)
def test_what_cannot_be_compared_is_refused(compare, place, value, reason):
    good, bad = lincs(1), lincs(1)
    for one in (good, bad):
        one["workloads"][0] |= {"problem_hash": "01", "replicate": [2, 1, 1]}
    *steps, last = place.split("/")
    here = bad
    for step in steps:
        here = here[int(step) if step.isdigit() else step]
    here[last] = value
    assert reason in compare(good, bad, status=2)


@pytest.mark.parametrize(
    "text", [b"", b"[]", b'{"verified": false, "verified": true}', b"\x89HDF", b"[" * 10**5]
)
def test_a_file_that_is_no_report_is_named(compare, text):
    assert "r1.json: is not" in compare(lincs(1), text, status=2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_saved_on_windows_gives_the_same_score(compare, encoding):
    saved = json.dumps(lincs(0.5), indent=1).replace("\n", "\r\n\r\n").encode(encoding)
    assert compare(lincs(1), saved)["scores"] == [1, 2]


def test_an_annotated_report_gives_the_same_score(compare):
    clean = json.dumps(lincs(0.5, machine={"device": "X # 1 // D"}), indent=1)
    saved = clean.replace("0.5,", "5.0D-1, // measured twice").replace("true", "TRUE /* really */")
    found = compare(lincs(1), f"# from the vendor\n{saved.replace('median', 'Median')}".encode())
    assert found["scores"] == [1, 2]
    assert "X # 1 // D" in found["table"]
    assert "in line 1, '```json'" in compare(lincs(1), f"```json\n{clean}\n```".encode(), status=2)


def test_a_report_is_never_overwritten(compare, tmp_path):
    assert "never overwritten" in compare(lincs(1), lincs(2), "--csv", tmp_path / "r1.json", status=2)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text.append(data)


def test_text_stays_text_and_the_page_stands_alone(compare, tmp_path):
    name, device = '=1+$x^$,"<img src=a>', "</svg><script>alert(1)</script>\x1b[2J"
    runs = [report(workload(name, "@kind", kernel(name, seconds)), warnings=[device]) for seconds in (3, 1)]
    runs[1]["machine"]["device"] = device
    outputs = {kind: tmp_path / f"out.{kind}" for kind in ("html", "csv", "svg")}
    found = compare(*runs, *(word for kind, path in outputs.items() for word in (f"--{kind}", path)))
    assert "\x1b" not in found["table"]

    page = Page(outputs["html"].read_text())
    assert page.tags.count("svg") == 3
    assert not {"script", "img", "link", "iframe"} & set(page.tags)
    assert all(value.startswith("#") for key, value in page.attributes if key.endswith(("href", "src")))
    assert page.text.count(name) >= 3  # the tables' two columns, and the plot
    assert name in ElementTree.parse(outputs["svg"]).getroot().itertext()

    with outputs["csv"].open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["workload"], row["kind"]) for row in rows] == 2 * [(f"'{name}", "'@kind")]
    assert [float(row["speed_up"]) for row in rows] == [1, 3]
