"""Runs programs that would call home in a network namespace that has nothing but loopback."""

import functools
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

MODULE_TIMEOUT = 900


def is_isolated():
    return "LOOPBACK_ONLY" in os.environ


def loopback_only(argv):
    """The command that runs `argv` in a new namespace."""
    flags = "-n" if os.geteuid() == 0 else "-rn"
    start = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && LOOPBACK_ONLY=1 exec "$@"'
    return ["unshare", flags, "sh", "-c", start, "sh", *argv]


def unavailable(reason):
    """What a test cannot run without is a failure in CI, and a skip elsewhere."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def isolated(module, prepare=lambda: None):
    """End a test module with `isolated(globals())`, and its tests run in one namespace.

    Out here, each test only reports the result that it had in there. `prepare` runs first, while
    there is still a network.
    """
    if is_isolated():
        return
    results = functools.cache(lambda: _run_inside(module["__file__"], prepare))
    for name in [name for name in module if name.startswith("test_")]:
        module[name] = _reporter(name, results)
    module["pytestmark"] = [pytest.mark.timeout(MODULE_TIMEOUT), pytest.mark.xdist_group("alone")]


def _run_inside(file, prepare):
    if sys.platform != "linux" or subprocess.run(loopback_only(["true"]), check=False).returncode:
        unavailable("This test needs a network namespace: Linux, unshare and ip.")
    prepare()
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        command = [sys.executable, "-m", "pytest", "-q", file, f"--junitxml={report}"]
        run = subprocess.run(
            loopback_only(command), env=environment, capture_output=True, text=True, check=False
        )
        cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
    return cases, run.stdout + run.stderr


def _reporter(name, results):
    def test():
        cases, output = results()
        mine = [case for case in cases if case.get("name").partition("[")[0] == name]
        assert mine, f"The test did not run:\n{output}"
        faults = [part.text for case in mine for part in case if part.tag in ("failure", "error")]
        if faults:
            pytest.fail("\n".join(faults), pytrace=False)
        if skips := [part for case in mine for part in case.iter("skipped")]:
            pytest.skip(skips[0].get("message"))

    return test
