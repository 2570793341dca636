"""What a site's check does to the interpreter must not reach the checks beside it."""

import fcntl
import os
import signal
import sys

import pytest

from condor_health.checks import check_type
from lab.waiting import wait_until

RUNAWAY = r"^(\w+ ?)+: up$"
TEXT = "link state is up and running at full speed on port one of this adapter."


def code_of(probe, name):
    return probe.report("status")["checks"].get(name, {}).get("code")


def expect_the_other_check_to_work(probe):
    wait_until(lambda: code_of(probe, "mine") == "timeout", "the timeout", timeout=60)
    for value, code in (("bad", "mismatch"), ("good", "ok")):
        probe.set("other", value)
        wait_until(lambda code=code: code_of(probe, "other") == code, code, timeout=60)


# Debian 12's own Python is one of those that stall.
@pytest.mark.parametrize("python", [sys.executable, "/usr/bin/python3"], ids=["ours", "system"])
def test_a_program_that_never_loads_stalls_no_other_check(probe, tmp_path, python):
    if not os.path.exists(python):
        pytest.skip(f"there is no {python}")
    script = tmp_path / "script"
    script.write_text(f"#!/bin/sh\n: > {tmp_path}/loaded\n")
    script.chmod(0o755)
    mine = {"type": "command", "argv": [str(script)], "timeout": 0.2}
    probe.configure({"other": probe.switch("other", timeout=3600), "mine": mine})
    probe.python = python
    # A lease holds up whoever opens the file, as a dead file server would.
    earlier = signal.signal(signal.SIGIO, signal.SIG_IGN)
    with script.open() as leased:
        fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        probe.start()
        expect_the_other_check_to_work(probe)
        # The kernel ends the lease after 45 s, and with it any stall.
        assert not (tmp_path / "loaded").exists()
    signal.signal(signal.SIGIO, earlier)


def test_a_runaway_regex_stalls_no_other_check_and_recovers(probe):
    mine = {**probe.switch("mine", TEXT, timeout=0.2), "equals": None, "pattern": RUNAWAY}
    probe.configure({"other": probe.switch("other", timeout=3600), "mine": mine})
    probe.start()
    expect_the_other_check_to_work(probe)
    probe.set("mine", "link: up")
    wait_until(lambda: code_of(probe, "mine") == "ok", "its recovery", timeout=60)


@pytest.mark.parametrize(
    ("kind", "options", "shares"),
    [
        ("command", {"argv": "true", "lines": ["a", f"!/{RUNAWAY}/"]}, False),
        ("process", {"command_line": "/a.*b/"}, False),
        ("kernel_log", {"ignore": "a{2,}"}, False),
        ("file", {"path": "/x", "lines": ["*a*", "/a/*", "/^a|b/"], "hosts": "/^n.*/"}, True),
    ],
)
def test_only_a_regex_with_a_repeat_costs_a_process(kind, options, shares):
    assert check_type(kind)(**options).shares_worker == shares
