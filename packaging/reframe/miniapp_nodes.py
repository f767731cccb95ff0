"""A ReFrame test that runs miniapp on a node, and leaves its report for miniapp-tools fleet.

reframe -c packaging/reframe -S program=$PWD/miniapp -S problem=$PWD/tender.h5 -S reports=$PWD/nodes -r
"""

import json
import shutil
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import run_after, run_before, sanity_function, variable

REPORT = "report.json"


@rfm.simple_test
class Miniapp(rfm.RunOnlyRegressionTest):
    descr = "miniapp's kernels verify, and run at their usual speed"
    valid_systems = ["*"]  # noqa: RUF012
    valid_prog_environs = ["*"]  # noqa: RUF012
    sourcesdir = None
    num_tasks = 1

    program = variable(str, value="miniapp")
    problem = variable(str)  # This is the input's absolute path.
    options = variable(str, value="")
    reports = variable(str, value="")  # If it is set, this folder receives HOST.json.

    @run_before("run")
    def set_command(self) -> None:
        self.executable = self.program
        self.executable_opts = [f"'{self.problem}'", "--json", REPORT, self.options]
        self.env_vars |= {"OMP_PROC_BIND": "spread", "OMP_PLACES": "cores"}

    def report(self) -> Any:
        return json.loads((Path(self.stagedir) / REPORT).read_text())

    @run_after("run")
    def keep_report(self) -> None:
        """A report that fails is kept too, so that the fleet names its node."""
        if self.reports and (written := Path(self.stagedir) / REPORT).exists():
            Path(self.reports).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(written, Path(self.reports) / f"{self.report()['machine']['host']}.json")

    @sanity_function
    def every_workload_verified(self) -> Any:
        return sn.assert_found(r"^PASS: every workload verified", self.stdout)

    @run_before("performance")
    def set_figures(self) -> None:
        """Each workload's figure of merit is a performance variable of the workload's name."""
        for workload in self.report()["workloads"]:
            figure = workload["figure_of_merit"]
            self.perf_variables[workload["name"]] = sn.make_performance_function(
                sn.defer(figure["value"]), figure["unit"]
            )
