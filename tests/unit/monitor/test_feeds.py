import argparse
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from condor_health_pool.commands import nagios
from condor_health_pool.health import Node, Verdict
from condor_health_pool.metrics import Reading, pool_metrics
from condor_health_pool.nagios import checks, trial_job
from condor_health_pool.nagios.plugin import Outcome, State, at_least, at_most, minimum
from condor_health_pool.queues import Queues
from condor_health_pool.snapshot import Snapshot

HERE = Path(__file__).parent
SHARE = HERE.parents[2] / "roles/condor_monitor/files/share"


@pytest.mark.parametrize(
    ("value", "whole", "state", "perfdata"),
    [
        (90, 100, State.OK, "n=90;90:;50:;0;100"),
        (89, 100, State.WARNING, "n=89;90:;50:;0;100"),
        (49, 100, State.CRITICAL, "n=49;90:;50:;0;100"),
    ],
)
def test_a_count_is_held_against_its_minimums(value, whole, state, perfdata):
    outcome = at_least("", "n", value, whole, minimum("90%"), minimum("50:"))
    assert (outcome.state, outcome.perfdata) == (state, perfdata)


def test_nothing_at_all_is_critical_whatever_the_thresholds():
    assert at_least("", "n", 0, 0, minimum("0"), minimum("50%")).state == State.CRITICAL


@pytest.mark.parametrize("text", ["101%", "-1", "10:20", "@10", "", "ten"])
def test_a_threshold_that_is_no_minimum_is_refused(text):
    with pytest.raises(argparse.ArgumentTypeError, match="is not a minimum"):
        minimum(text)


def test_a_time_is_held_against_its_maximums():
    assert [at_most("", "t", seconds, 10, 20).state for seconds in (10, 11, 21)] == [0, 1, 2]
    assert at_most("", "t", 100, None, 200.5).perfdata == "t=100s;;200.5;0"


@given(st.text() | st.text("a|\n"))
def test_a_message_can_add_neither_lines_nor_performance_data(message):
    (line,) = Outcome(State.OK, message, "n=1").line("x").splitlines()
    assert line.partition("|")[2] == " n=1"


@pytest.mark.parametrize(
    ("cycle", "heard", "busy"), [(200, 900, True), (200, 200, False), (1, 999, False)]
)
def test_a_silent_negotiator_is_excused_only_by_long_cycles(cycle, heard, busy):
    ad = {"LastNegotiationCycleDuration0": cycle, "LastHeardFrom": heard}
    assert checks.may_be_in_cycle(ad, timeout=20, now=1000) is busy


@pytest.mark.parametrize(
    ("ad", "state", "words"),
    [
        ({"JobStatus": 4, "ExitCode": 0}, State.WARNING, "completed"),
        ({"JobStatus": 4, "ExitCode": 127}, State.CRITICAL, "exit code 127"),
        ({"JobStatus": 4}, State.CRITICAL, "a signal"),
        ({"JobStatus": 5, "HoldReason": "disk full"}, State.CRITICAL, "held: disk full"),
        ({"JobStatus": 3}, State.CRITICAL, "was removed"),
        ({}, State.UNKNOWN, "no history"),
    ],
)
def test_the_test_jobs_fate_is_told(ad, state, words):
    outcome = trial_job.judge("job", ad, 30, warning=10, critical=60)
    assert outcome.state == state
    assert words in outcome.message


def test_icinga_has_a_command_for_each_check_with_options_that_it_takes():
    parser = argparse.ArgumentParser()
    nagios.configure(parser)
    template, *commands = (SHARE / "icinga2.conf").read_text().split("object CheckCommand")
    named = set()
    for command in commands:
        (check,) = re.findall(r'"nagios", "(\w+)"', command)
        flags = [f"{flag}=1" for flag in re.findall(r'"(--\w+)" =', template + command)]
        named.add(parser.parse_args([check, *flags]).check.__name__)
    assert named == set(re.findall(r"^    (\w+)", parser.format_help(), re.MULTILINE))


@given(st.text(st.characters(codec="utf-8")) | st.text('\\"\n{}n,='))
def test_any_cause_stays_one_label_value(cause):
    nodes = [Node("n1", Verdict("closed", cause, takes_jobs=False), 8)]
    reading = Reading()
    reading.families = [
        family
        for family in pool_metrics(Snapshot(nodes, [], Queues({"a": Counter()}, {}), [], {}))
        if family.name == "condor_pool_lost_cores"
    ]
    (family,) = text_string_to_metric_families(generate_latest(reading).decode())
    assert [(sample.labels["cause"], sample.value) for sample in family.samples] == [(cause, 8)]


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on PATH")
def test_promtool_passes_the_alert_rules():
    done = subprocess.run(
        ["promtool", "test", "rules", HERE / "alert_tests.yml"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
