"""`nodes` and `black-holes`, on history files."""

import csv
import itertools
import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from black_hole_search import START, Week, as_text
from condor_health.common.job_endings import Ending
from condor_health_pool.commands._main import main
from condor_health_pool.history.runs import ATTRIBUTES, run_of

GOOD = ("good1", "good2", "good3", "good4")


class History:
    def __init__(self, path, capsys):
        self.path, self._capsys, self._procs = path, capsys, itertools.count()

    def add(self, node, count, code, *, user="alice", cluster=1, at=0, step=10, proc=None):
        procs = [next(self._procs) if proc is None else proc for _ in range(count)]
        with self.path.open("a") as file:
            for place, number in enumerate(procs):
                record = (cluster, number, user, node, START + at + place * step, 5, code)
                file.write(as_text(record, ""))
        return [f"{cluster}.{number}" for number in procs]

    def add_successes(self, nodes=GOOD, **details):
        for offset, node in enumerate(nodes):
            self.add(node, 100, 0, at=offset, **details)

    def run(self, *arguments):
        status = main([*arguments, "--file", str(self.path)])
        return status, *self._capsys.readouterr()

    def named(self, *arguments):
        found = json.loads(self.run("black-holes", "--json", *arguments)[1])["black_holes"]
        return {each["node"]: each for each in found}


@pytest.fixture
def history(tmp_path, capsys):
    return History(tmp_path / "epochs", capsys)


def test_nodes_gives_counts_rates_times_and_the_period_covered(history):
    history.add("a", 3, 0)
    history.add("a", 1, 1, at=600)
    history.add("b", 2, 0)
    status, output, notes = history.run("nodes", "--csv")
    assert output.splitlines() == [
        "node,jobs,failed,failure_percent,mean_seconds,stopped",
        "a,4,1,25.0,5.0,0",
        "b,2,0,0.0,5.0,0",
    ]
    assert (status, "6 runs in epoch history" in notes) == (0, True)
    (source,) = json.loads(history.run("nodes", "--json")[1])["sources"]
    assert (source["first"], source["last"]) == (START + 5, START + 605)


def test_since_leaves_older_runs_out(history):
    history.add("old", 1, 0, at=int(time.time()) - START - 7200)
    history.add("new", 1, 0, at=int(time.time()) - START - 60)
    rows = json.loads(history.run("nodes", "--json", "--since", "1h")[1])["nodes"]
    assert [row["node"] for row in rows] == ["new"]


def test_plain_history_comes_with_a_note_on_what_it_misses(history):
    history.add("a", 2, 1)
    plain = history.path.read_text().replace("EpochWriteDate", "CompletionDate")
    history.path.write_text(plain.replace("RemoteHost", "LastRemoteHost").replace("s = 2", "s = 4"))
    _, output, notes = history.run("nodes", "--csv")
    assert "a,2,2,100.0" in output
    assert "Plain history misses held jobs" in notes


def test_file_that_is_no_history_is_refused(history):
    history.path.write_text("node,jobs\n")
    status, output, notes = history.run("nodes")
    assert (status, output) == (3, "")
    assert "holds no job record" in notes


def test_black_hole_is_named_with_the_jobs_that_are_still_lost(history):
    history.add_successes()
    history.add_successes(user="bob", cluster=2)
    lost = history.add("hole", 20, 127) + history.add("hole", 9, 127, user="bob", cluster=2, at=300)
    history.add("good1", 1, 0, at=2000, proc=int(lost.pop(0)[2:]))
    (found,) = history.named().values()
    evidence = {key: found[key] for key in ("node", "confidence", "failed", "recovered", "lost")}
    assert evidence == {
        "node": "hole",
        "confidence": "high",
        "failed": 29,
        "recovered": 1,
        "lost": 28,
    }
    rows = csv.DictReader(history.run("black-holes", "--jobs", "--csv")[1].splitlines())
    assert [row["job"] for row in rows] == lost


def test_bad_hour_in_a_good_week_is_found(history):
    history.add_successes(("hole", *GOOD), step=6000)
    history.add("hole", 15, 1, at=300_100)
    assert history.named()["hole"]["jobs"] == 15


def test_black_holes_that_eat_most_jobs_do_not_hide_each_other(history):
    history.add_successes()
    for node in ("hole1", "hole2", "hole3"):
        history.add(node, 1000, 1, step=1)
    assert sorted(history.named()) == ["hole1", "hole2", "hole3"]


@pytest.mark.parametrize("nodes", [GOOD[:1], GOOD[:2], GOOD])
def test_broken_batch_names_no_node_however_few_it_reached(history, nodes):
    history.add_successes()
    for node in nodes:
        history.add(node, 200, 1, cluster=2, step=1)
    assert history.named("--all") == {}


def test_one_users_single_job_clusters_give_only_low_confidence(history):
    history.add_successes()
    for cluster in range(2, 30):
        history.add("maybe", 1, 1, cluster=cluster, at=cluster)
    assert history.named() == {}
    assert history.named("--all")["maybe"]["confidence"] == "low"


def test_outage_names_no_node(history):
    nodes = [f"node{number}" for number in range(20)]
    history.add_successes(nodes)
    for node in nodes[:4]:
        history.add(node, 100, 1, at=1100, step=1)
    assert history.named("--all") == {}


def test_planted_nodes_and_no_others_are_found_in_a_noisy_week(history):
    week = Week(40_000, seed=1)
    history.path.write_text("".join(as_text(record, "") for record in week.records()))
    named = history.named()
    assert named.keys() <= week.planted.keys()
    assert len(named) >= len(week.planted) - 1


EPOCH = {"RemoteHost": "slot1_1@N", "JobStatus": 2, "EpochWriteDate": 99, "JobCurrentStartDate": 90}


@pytest.mark.parametrize(
    ("details", "outcome"),
    [
        ({"ExitCode": 0, "LastVacateTime": 90}, Ending.SUCCEEDED),
        ({"ExitCode": 4, "JobSuccessExitCode": 4}, Ending.SUCCEEDED),
        ({"ExitCode": 0, "ExitBySignal": True}, Ending.FAILED),
        ({"ExitCode": 255, "VacateReasonCode": 13}, Ending.HELD),
        ({"VacateReasonCode": 1008}, Ending.REQUEUED),
        ({"VacateReasonCode": 13, "VacateReasonSubCode": 28}, Ending.HELD),
        ({"VacateReasonCode": 13, "VacateReasonSubCode": -1004}, Ending.REQUEUED),
        ({"ExitCode": 0, "VacateReasonCode": 12, "VacateReasonSubCode": -1000}, Ending.REQUEUED),
        ({"HoldReasonCode": 13, "VacateReasonSubCode": -1004}, Ending.HELD),
        ({"VacateReasonCode": 21, "VacateReasonSubCode": -1000}, Ending.STOPPED),
        ({"VacateReasonCode": 1003}, Ending.REQUEUED),
        ({"VacateReasonCode": 1024}, Ending.REQUEUED),
        ({"ExitCode": 1, "HoldReasonCode": 34}, Ending.STOPPED),
    ],
)
def test_how_a_run_ended(details, outcome):
    assert run_of(EPOCH | details).outcome is outcome


@pytest.mark.parametrize("code", [0, 1, 1004, 1005, 1006, 1011, 1022, 1023, *range(1025, 1038)])
def test_removed_evicted_or_refused_run_is_no_failure(code):
    assert run_of(EPOCH | {"ExitCode": 1, "VacateReasonCode": code}).outcome is Ending.STOPPED


@pytest.mark.parametrize(
    ("began", "ended", "outcome"),
    [
        pytest.param(91, 91, Ending.REQUEUED, id="at once"),
        pytest.param(900, 901, Ending.REQUEUED, id="at once after a long transfer"),
        pytest.param(20, 900, Ending.REQUEUED, id="only an earlier attempt began"),
        pytest.param(91, 900, Ending.STOPPED, id="long after the start"),
    ],
)
def test_lost_starter_counts_only_as_a_failed_start(began, ended, outcome):
    dates = {"JobCurrentStartExecutingDate": began, "EpochWriteDate": ended}
    assert run_of(EPOCH | dates | {"VacateReasonCode": 1008}).outcome is outcome


def test_completed_job_in_plain_history_ignores_the_codes_of_an_earlier_attempt():
    ad = {"LastRemoteHost": "n", "JobStatus": 4, "CompletionDate": 99, "ExitCode": 0}
    assert run_of(ad | {"VacateReasonCode": 1008}).outcome is Ending.SUCCEEDED


@given(st.dictionaries(st.sampled_from(ATTRIBUTES), st.floats() | st.integers() | st.text()))
def test_any_values_give_a_run_that_fits_the_table_or_none(details):
    run = run_of(EPOCH | details)
    assert run is None or (0 <= run.started <= run.ended < 2**32 and 0 <= run.cluster < 2**32)
