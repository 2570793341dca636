import os
import time

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from condor_health.common.classad_syntax import check_syntax, references
from condor_health.config.layers import parse_checks
from condor_health_rollout import job_attributes


@pytest.mark.parametrize(
    ("text", "of_target", "bare"),
    [
        ('TARGET.Experiment == "cms"', "Experiment", ""),
        ("target . A && Other.B && MY.C && D", "A B", "D"),
        ('TARGET["A"] > 1 && TARGET[B] > 1 && MY["C"]', "A", "B"),
        ('regexp("TARGET.A \\" B", Owner) is true', "", "Owner"),
        ("TARGET.A.B && C.D && 1e5 > 2.5E3", "A", "C"),
        ("[a = B; c = A].c isnt undefined", "", "B"),
        ("CurrentTime - QDate > time()", "", "QDate"),
        ("countMatches(Capability > TARGET.A, AvailableGPUs) > 0", "A", ""),
        ("true", "", ""),
    ],
)
def test_references_are_told_from_other_words(text, of_target, bare):
    check_syntax(text)
    assert references(text) == (set(of_target.split()), set(bare.split()))


def leaves(name):
    """Expressions, each with what it reads from TARGET and with no scope."""
    return st.sampled_from(
        [
            (f"TARGET.{name}", {name}, set()),
            (f"target . {name}.Inner", {name}, set()),
            (f'TARGET["{name}"]', {name}, set()),
            (name, set(), {name}),
            (f"MY.{name}", set(), set()),
            (f'"\\" TARGET.{name} "', set(), set()),
            ("1.5e3", set(), set()),
            ("UNDEFINED", set(), set()),
        ]
    )


def joined(parts):
    shapes = ["{} && {}", "({})=?={}", "{} is !{}", "strcat({},{})", "{{{}}}[{}]", "({} ? {} : 0)"]
    return st.builds(
        lambda shape, a, b: (shape.format(a[0], b[0]), a[1] | b[1], a[2] | b[2]),
        st.sampled_from(shapes),
        parts,
        parts,
    )


NAMES = st.sampled_from(["A", "e3", "_x", "size", "Targets", "MyType", "isnt_", "Owner"])


@seed(1)
@given(st.recursive(NAMES.flatmap(leaves), joined, max_leaves=12))
def test_an_expression_reads_what_its_parts_read(case):
    text, of_target, bare = case
    check_syntax(text)
    assert references(text) == (of_target, bare)


def test_the_probes_own_attributes_are_not_taken_for_a_jobs():
    scope = "TARGET.A && B && NodeHealthStatus == 1"
    entries = {"one": {"type": "load", "applies_to": scope}, "all": {"type": "load"}}
    found = job_attributes.uses(parse_checks({}, entries).checks)
    assert found == [("one", "A", False), ("one", "B", True)]


@pytest.fixture
def queues(tmp_path, monkeypatch):
    """Sets up schedds that each behave as they are named. Gives the file of condor_q's calls."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    condor_q = f"""echo "$*" >> {tmp_path}/calls
        case $3 in *busy*) echo 'Experiment = "cms"';; *down*) exit 1;; *hung*) sleep 60;; esac"""

    def install(*schedds):
        status = f'if [ "$1" = -schedd ]; then echo {" ".join(schedds)}; fi'
        for name, script in {"condor_q": condor_q, "condor_status": status}.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)
        return tmp_path / "calls"

    return install


TYPO = [["cms", "Experimnet", False]]


@pytest.mark.parametrize("schedds", [(), ("empty",), ("empty", "down")])
def test_with_no_job_to_compare_nothing_is_said(queues, schedds):
    queues(*schedds)
    assert job_attributes.warnings(TYPO) == []


def test_queues_out_of_reach_do_not_blame_the_attribute(queues):
    queues("down")
    (warning,) = job_attributes.warnings(TYPO)
    assert "were not compared" in warning
    assert "Experimnet" not in warning


def test_a_hung_schedd_is_given_up_and_counted(queues, monkeypatch):
    monkeypatch.setattr(job_attributes, "_PATIENCE", 3)
    queues("hung", "busy", "empty")
    started = time.monotonic()
    (warning,) = job_attributes.warnings(TYPO)
    assert time.monotonic() - started < 30
    assert "no queued job has (1 of the pool's queues did not answer)" in warning
    assert warning.endswith(" is Experiment")


def test_a_bare_name_is_not_blamed_while_no_slot_can_be_asked(queues):
    queues("busy")
    assert job_attributes.warnings([["big", "TotalCpus", True]]) == []


def test_only_plain_names_reach_a_query_and_every_answer_has_a_limit(queues):
    calls = queues("busy")
    entries = {"one": {"type": "load", "applies_to": 'TARGET["x) || evil("] && TARGET.A == "evil"'}}
    job_attributes.warnings(job_attributes.uses(parse_checks({}, entries).checks))
    assert "unparse(a)" in calls.read_text()
    assert "evil" not in calls.read_text()
    assert all(" -limit " in call for call in calls.read_text().splitlines())
