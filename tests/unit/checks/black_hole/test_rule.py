"""The rule, seen as the startd sees it: through the result_of and its expression."""

import json

import classad2
import htcondor2  # noqa: F401 - gives ClassAds the stringList functions
import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health.checks.black_hole.findings import result_of
from condor_health.checks.black_hole.limits import Limits, World
from condor_health.checks.black_hole.records import Job, Outcome, parse_jobs
from condor_health.checks.black_hole.rule import Rule
from condor_health.common.classad import Expression
from startd_history import record

USERS = ("alice", "bob", "carol")


class Node(World):
    def __init__(self, **limits):
        self.rule = Rule(Limits(**limits), self)
        self.now, self.fault, self.shares = 1_800_000_000, "", {}

    def canary(self, now):
        return self.fault

    def share_suspecting(self, user):
        return self.shares.get(user, 0)

    def run(self, user, count=1, outcome=Outcome.FAILED, *, cmd="/run", gpus=(), seconds=1):
        for _ in range(count):
            self.now += seconds
            self.rule.finished(Job(user, cmd, self.now - seconds, self.now, outcome, gpus))

    def fail_in_turn(self, **options):
        for user in USERS:
            self.run(user, 4, **options)
        self.wait(self.rule.limits.brake_wait)

    def wait(self, seconds):
        self.now += seconds
        self.rule.advance(self.now)

    @property
    def result(self):
        return result_of(self.rule, self.now, 0, "")

    @property
    def closed(self):
        return self.result.status == "fail" and not self.result.jobs

    def takes(self, user, cmd="/run", job=None, **slot):
        if not self.result.jobs:
            return not self.closed
        ad = classad2.ClassAd({"PartitionableSlot": True, "NumDynamicSlots": 0, "SlotID": 1} | slot)
        ad["Requirements"] = classad2.ExprTree(f"({Expression(self.result.jobs).text}) =!= true")
        wanting = {"Owner": user, "Cmd": cmd, "Requirements": True} | (job or {})
        return ad.symmetricMatch(classad2.ClassAd(wanting))

    def time_closed(self):
        began = self.now
        while self.closed:
            self.wait(30)
        return self.now - began


@pytest.fixture
def node():
    return Node()


def test_streak_turns_away_only_that_user_with_that_executable(node):
    node.run("alice", 3)
    assert node.takes("alice")
    node.run("alice")
    assert (node.result.status, node.result.code) == ("warn", "turning_away")
    assert not node.takes("alice")
    assert node.takes("alice", "/other", NumDynamicSlots=5)
    assert node.takes("bob", NumDynamicSlots=5)


def test_second_executable_turns_away_the_whole_user(node):
    node.run("alice", 4)
    node.run("alice", 2, cmd="/second")
    assert not node.takes("alice", "/third")
    assert node.takes("bob")


def test_user_with_a_new_executable_for_each_job_is_turned_away_too(node):
    for number in range(5):
        node.run("alice", cmd=f"/job{number}")
    assert not node.takes("alice", "/next")


def test_success_ends_a_streak(node):
    for user in USERS * 20:
        node.run(user, 3)
        node.run("dave", outcome=Outcome.SUCCEEDED)
    assert node.result.status == "ok"


@pytest.mark.parametrize("kind", [{"outcome": Outcome.STOPPED}, {"seconds": 61}])
def test_stopped_jobs_and_slow_failures_are_no_evidence(node, kind):
    node.fault = "the wrapper fails"
    node.fail_in_turn(**kind)
    assert node.result.status == "ok"


def test_jobs_removed_together_before_they_start_count_once(node):
    for number, user in enumerate(USERS * 10):
        node.rule.finished(
            Job(user, "/run", node.now - 20, node.now + number // 10, Outcome.NOT_STARTED)
        )
    assert node.result.status == "ok"


@pytest.mark.parametrize("outcome", [Outcome.FAILED, Outcome.NOT_STARTED])
def test_several_users_in_turn_close_the_node(node, outcome):
    node.fail_in_turn(outcome=outcome)
    assert node.closed
    assert "alice, bob, carol" in node.result.message


def test_many_users_with_one_job_each_close_the_node(node):
    for number in range(8):
        node.run(f"user{number}")
    node.wait(90)
    assert node.closed


def test_failures_hours_apart_do_not_add_up(node):
    for user in USERS:
        node.run(user, 4)
        node.wait(7200)
    assert node.result.status == "ok"


def test_job_that_keeps_running_saves_the_node(node):
    for user in USERS:
        node.run(user, 4)
    node.rule.survived(node.now, node.now + 61)
    node.wait(90)
    assert node.takes("dave", NumDynamicSlots=5)


@pytest.mark.parametrize("share", [11, None])
def test_brake_keeps_the_node_open(node, share):
    node.shares = {"bob": share}
    node.fail_in_turn()
    assert node.takes("dave", NumDynamicSlots=5)
    assert "several users' jobs fail fast on the node, but" in node.result.message


def test_one_broken_user_does_not_shield_a_black_hole(node):
    node.shares = {"mallory": 80}
    node.run("mallory", 20)
    node.fail_in_turn()
    assert node.closed


@given(st.lists(st.tuples(st.integers(0, 40), st.sampled_from([0, 0, 0, 100, 400, 4000]))))
def test_no_single_user_closes_a_node_or_a_gpu(jobs):
    node = Node()
    for number, pause in jobs * 3:
        node.run("mallory", cmd=f"/{number}", gpus=("GPU-a",) * (number % 2))
        node.wait(pause)
        assert node.result.status != "fail"
    assert node.takes("bob", NumDynamicSlots=5)


def test_canary_closes_at_once_and_reopens_when_it_passes(node):
    node.fault = "the wrapper fails"
    node.run("alice", 4)
    assert (node.closed, node.result.code) == (True, "canary")
    node.wait(200)
    assert node.closed
    node.fault = ""
    node.wait(10)
    assert node.result.status == "ok"


def test_canary_that_comes_and_goes_costs_one_job_and_a_longer_wait_each_time(node):
    node.run("alice", 3)
    waits = []
    for _ in range(7):
        node.wait(5)
        node.fault = "the wrapper fails"
        node.run("alice")
        node.fault = ""
        waits.append(node.time_closed())
    assert waits == [30, 30, 60, 90, 180, 300, 300]


def test_canary_that_is_wrong_cannot_close_the_node_for_good(node):
    node.fault = "the wrapper fails"
    node.run("alice", 4)
    assert node.time_closed() == 600
    node.run("bob", outcome=Outcome.SUCCEEDED)
    assert node.result.status == "ok"


def test_probation_takes_one_job_at_a_time_until_one_does_well(node):
    node.fail_in_turn()
    node.time_closed()
    assert node.takes("alice")
    assert not node.takes("alice", NumDynamicSlots=1)
    assert node.takes("alice", PartitionableSlot=False, DynamicSlot=True)
    assert node.takes("alice", PartitionableSlot=False)
    assert not node.takes("alice", PartitionableSlot=False, SlotID=2)
    node.run("alice", outcome=Outcome.SUCCEEDED)
    assert node.result.status == "ok"


def test_back_off_grows_to_its_limit_and_each_probation_costs_two_jobs(node):
    node.fail_in_turn()
    closures = []
    for _ in range(5):
        closures.append(node.time_closed())
        node.run("alice")
        assert not node.closed
        assert not node.takes("alice")
        node.run("bob")
    assert closures == [600, 1200, 2400, 3600, 3600]


def test_job_from_before_the_closure_does_not_reopen_the_node(node):
    began = node.now
    node.fail_in_turn()
    node.rule.finished(Job("dave", "/run", began - 5000, node.now, Outcome.SUCCEEDED))
    assert node.closed


def test_refused_group_comes_back_with_growing_back_off(node):
    node.run("alice", 4)
    node.wait(300)
    assert node.takes("alice")
    assert not node.takes("alice", NumDynamicSlots=1)
    node.run("alice")
    node.wait(599)
    assert not node.takes("alice")
    node.wait(1)
    node.run("alice", outcome=Outcome.SUCCEEDED)
    assert node.result.status == "ok"


def test_jobs_that_fail_everywhere_are_delayed_only_once(node):
    node.shares = {"alice": 100}
    node.run("alice", 4)
    assert not node.takes("alice")
    node.wait(300)
    node.run("alice", 1000)
    assert node.takes("alice", NumDynamicSlots=5)
    assert node.rule.suspects() == ["alice"]


def test_bad_gpu_is_found_among_successes_and_only_it_is_taken_out(node):
    for user in USERS * 4:
        node.run(user, gpus=("GPU-a",))
        node.run(user, outcome=Outcome.SUCCEEDED)
        node.run(user, outcome=Outcome.SUCCEEDED, gpus=("GPU-b",))
    node.wait(90)
    assert (node.result.code, node.result.gpus) == ("bad_gpu", ("GPU-a",))
    assert node.takes("alice", AssignedGPUs="GPU-a,GPU-b")
    assert not node.takes("dave", job={"RequestGPUs": 1}, AssignedGPUs="GPU-a")


def test_one_users_gpu_failures_keep_that_user_off_that_gpu(node):
    node.run("alice", 4, gpus=("GPU-a",))
    wants = {"RequestGPUs": 1}
    assert not node.takes("alice", job=wants, AssignedGPUs="GPU-a")
    assert node.takes("alice", job=wants, AssignedGPUs="GPU-b")
    assert node.takes("bob", job=wants, AssignedGPUs="GPU-a")
    assert node.takes("alice", AssignedGPUs="GPU-a,GPU-b")


def test_clock_set_back_does_not_prolong_a_closure(node):
    node.fail_in_turn()
    node.wait(-1_000_000)
    assert node.time_closed() <= 3600


@given(st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=300) | st.text('"\\) |.é'))
def test_any_executable_name_stays_text_and_is_still_refused(name):
    node, cmd = Node(), f"/{name}x"
    source = '"' + cmd.replace('"', '\\"') + '"'
    for job in parse_jobs(record(node.now, Cmd=source).encode() * 4):
        node.rule.finished(job)
    assert not node.takes("alice", cmd)
    assert node.takes("bob", cmd)
    assert node.takes("alice", "other")


def test_state_stays_small_and_survives_json(node):
    node.shares = dict.fromkeys((f"user{number}" for number in range(200)), 40)
    for number in range(2000):
        node.run(f"user{number // 10}", cmd=f"/{number // 4:0200}")
    saved = json.dumps(node.rule.to_json())
    assert len(saved) < 12_000
    twin = Node()
    twin.now = node.now
    twin.rule.restore(json.loads(saved))
    assert twin.result == node.result
    assert not twin.takes("user199")
