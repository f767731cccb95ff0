"""The set-up scripts, while another process holds apt's lock."""

import fcntl
import os
import shutil
import subprocess

import pytest

from helpers import ROOT

APT_GET = shutil.which("apt-get")
pytestmark = pytest.mark.skipif(not APT_GET, reason="this system has no apt")


@pytest.fixture
def start(tmp_path):
    """Starts a copy of build.sh that finds every package missing. apt keeps to the scratch folder."""
    scripts, programs = tmp_path / "tools", tmp_path / "bin"
    for folder in (
        scripts,
        programs,
        tmp_path / "var/lib/apt/lists/partial",
        tmp_path / "etc/apt/apt.conf.d",
    ):
        folder.mkdir(parents=True)
    for name in ("build.sh", "setup.sh", "toolchains.sh"):
        shutil.copy(ROOT / "tools" / name, scripts)
    (tmp_path / "apt.conf").write_text(f'Dir "{tmp_path}";\nDir::State::status "/dev/null";\n')
    stand_ins = {
        "apt-get": f'case "$*" in *update*) exec {APT_GET} "$@";; *) touch {tmp_path}/installed;; esac',
        "dpkg-query": "false",
        "sudo": 'exec "$@"',
        "cmake": f"touch {tmp_path}/configured",
    }
    for name, line in stand_ins.items():
        (programs / name).write_text(f"#!/bin/sh\n{line}\n")
        (programs / name).chmod(0o755)

    def call(seconds):
        settings = {"PATH": f"{programs}:{os.environ['PATH']}", "APT_CONFIG": str(tmp_path / "apt.conf")}
        environment = os.environ | settings | {"MINIAPP_APT_WAIT_SECONDS": str(seconds)}
        return subprocess.Popen(
            [scripts / "build.sh", "serial"], env=environment, stderr=subprocess.PIPE, text=True
        )

    return call


@pytest.fixture
def lock(start, tmp_path):
    with (tmp_path / "var/lib/apt/lists/lock").open("w") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        yield file


def test_the_build_waits_for_the_lock(start, lock, tmp_path):
    with start(seconds=60) as build:
        assert any("waiting up to 60 s for apt's lock" in line for line in build.stderr)
        assert not (tmp_path / "installed").exists()
        lock.close()
        assert "could not install" not in build.stderr.read()
    assert (build.returncode, (tmp_path / "installed").exists()) == (0, True)


def test_the_build_stops_with_the_cause_if_the_lock_stays(start, lock, tmp_path):
    with start(seconds=0) as build:
        last = build.stderr.readlines()[-1]
    assert "still holds apt's lock" in last
    assert f"process {os.getpid()}" in last
    assert (build.returncode, (tmp_path / "configured").exists()) == (2, False)
