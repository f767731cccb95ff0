"""The self-test, as someone runs it on a new machine."""

import re
import shutil

import h5py

from helpers import FORMS, ROOT, WATER, Program

SELF_TEST = ROOT / "inputs" / "self-test.h5"


def test_the_program_alone_checks_every_kernel_of_the_shipped_inputs(miniapp, tmp_path):
    alone = Program(shutil.copy(miniapp.executable, tmp_path), tmp_path)
    done = alone.call("--self-test", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert done.stdout.splitlines()[-1].startswith("PASS")
    assert miniapp.call("--version").stdout in done.stdout

    checked = set(re.findall(r"^  (\w+) .*portable.* PASS$", done.stdout, re.MULTILINE))
    reports = [miniapp.run(FORMS).report, miniapp.run(WATER).report]
    assert checked >= {k["name"] for report in reports for one in report["workloads"] for k in one["kernels"]}
    assert re.search(r"shift_0 .* double half single ", done.stdout)


def test_every_problem_has_answers_from_another_code():
    with h5py.File(SELF_TEST) as file:
        for workload in file["workloads"].values():
            sources = {answer.attrs["source"] for answer in workload["expected"].values()}
            assert sources
            assert all("NumPy" in source or "ABACUS" in source for source in sources)


def test_it_takes_no_input_or_options(miniapp):
    for more in ([WATER], ["--variant", "parent"]):
        assert "--self-test takes no input" in miniapp.refusal("--self-test", *more)
