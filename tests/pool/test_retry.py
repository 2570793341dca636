"""The condor_retry role, and the commands that read the history it turns on."""

import json

import pytest

from lab import Layout, Machine, wait_until
from lab.black_holes import (
    WITH_PLUGIN,
    WITH_WRAPPER,
    break_wrapper,
    forbid_wrapper,
    install_plugin,
    mend_wrapper,
    skip_on_second_release,
)
from lab.views import PROGRAM, install_program

RELEASES = ("23", "25")
LAYOUT = Layout(
    [Machine("node1", cpus=4, config=WITH_WRAPPER), Machine("node2", cpus=4)],
    config=WITH_PLUGIN,
    manager_config="PERIODIC_EXPR_INTERVAL = 2",
)
AVOID = 15
SETTINGS = {"condor_retry_limit": 2, "condor_retry_avoid_seconds": AVOID}
ASKS = {"+NodeHealthRetry": "true"}
PREFERS_NODE1 = {
    "rank": 'TARGET.Machine == "node1"',
    "requirements": '!isUndefined(NumShadowStarts) || TARGET.Machine == "node1"',
}

# Left to itself, the negotiator may give each user one node, and so nothing to compare.
ON_BOTH = 'TARGET.Machine == strcat("node", 1 + ProcId % 2)'


@pytest.fixture(scope="module")
def retrying_pool(module_pool):
    module_pool.apply_role("condor_retry", "manager", {**SETTINGS, "condor_retry_quick_seconds": 5})
    return module_pool


@pytest.fixture
def pool(retrying_pool, bare_pool):
    mend_wrapper(bare_pool["node1"])
    return bare_pool


def ending(pool, jobs):
    """The one job's last ad, once it has left the queue."""
    fields = ["ExitCode", "NumJobCompletions", "LastRemoteHost"]
    history = ["condor_history", jobs.cluster, "-limit", "1", "-af", *fields]
    code, runs, slot = wait_until(lambda: pool.manager.output(history), "the job to end").split()
    return int(code), int(runs), slot.partition("@")[2]


def test_only_a_job_that_asks_runs_again_elsewhere(pool):
    break_wrapper(pool["node1"])
    asks, silent = pool.submit(**ASKS, **PREFERS_NODE1), pool.submit(**PREFERS_NODE1)
    lazy = pool.submit(**ASKS, **PREFERS_NODE1, max_idle=1)
    assert ending(pool, asks) == (0, 2, "node2")
    assert ending(pool, lazy) == (0, 2, "node2")
    assert ending(pool, silent) == (127, 1, "node1")


def test_retries_are_bounded_and_a_users_own_policy_wins(pool):
    skip_on_second_release(pool)
    pinned = pool.submit("exit 3", on="node2", **ASKS)
    never = pool.submit("exit 3", max_retries=0, **ASKS)
    own = pool.submit("exit 3", on_exit_remove="true", **ASKS)
    slow = pool.submit("sleep 8; exit 3", **ASKS)
    for jobs in (never, own, slow):
        assert ending(pool, jobs)[:2] == (3, 1)
    assert ending(pool, pinned) == (3, 3, "node2")
    first, second, _ = pinned.starts()
    assert second.time - first.time > AVOID / 2


def test_hold_for_the_nodes_fault_is_released_and_one_for_the_users_is_not(pool):
    missing = pool.submit(on="node2", transfer_input_files="gone", skip_filechecks=True, **ASKS)
    wait_until(lambda: missing.events("held"), "the job with no input to be held")
    pool["node1"].faults.fill()
    jobs = pool.submit(transfer_input_files="input.dat", **ASKS, **PREFERS_NODE1)
    assert ending(pool, jobs) == (0, 1, "node2")
    assert len(jobs.events("held")) == 1
    (ad,) = pool.queue(str(missing.cluster))
    assert (ad["JobStatus"], ad["NumHolds"]) == (5, 1)


def pool_command(pool, *arguments, machine=None):
    """On the access point it reads the schedd's files, and elsewhere it asks the schedd."""
    machine = machine or pool.manager
    install_program(machine)
    return json.loads(machine.output([PROGRAM, *arguments, "--json"]))


def test_history_names_the_black_hole_and_its_lost_jobs(pool):
    break_wrapper(pool["node1"])
    batches = [pool.submit(count=16, user=user, requirements=ON_BOTH) for user in ("carol", "dave")]
    lost = {e.job for jobs in batches for e in jobs.wait_finished() if e.exit_code}
    assert len(lost) == 16
    wait_until(lambda: not pool.queue(), "the queue to empty")
    (found,) = pool_command(pool, "black-holes")["black_holes"]
    assert found["node"] == "node1"
    failed = [group for group in found["lost_jobs"] if group["user"] in ("carol", "dave")]
    assert {job for group in failed for job in group["jobs"]} == lost

    local = pool_command(pool, "nodes")
    assert [source["kind"] for source in local["sources"]] == ["epochs"]
    assert local["nodes"][0]["node"] == "node1"
    assert pool_command(pool, "nodes", machine=pool["node2"])["nodes"] == local["nodes"]


def lost_states(pool, **commands):
    """What `black-holes` says of the jobs that node1 loses, once it has named that node."""
    pool.manager.run("truncate -c -s 0 $(condor_config_val JOB_EPOCH_HISTORY HISTORY)")
    pool.submit(count=24, requirements=ON_BOTH, **commands)
    (found,) = wait_until(
        lambda: pool_command(pool, "black-holes")["black_holes"], "a black hole", timeout=90
    )
    assert found["node"] == "node1"
    return {group["state"] for group in found["lost_jobs"]}


def test_history_names_a_node_whose_wrapper_is_not_executable(pool):
    forbid_wrapper(pool["node1"])
    assert lost_states(pool) == {"requeued"}


def test_history_names_a_node_whose_transfer_plugin_dies(pool):
    install_plugin(pool["node1"], "exit 1")
    install_plugin(pool["node2"])
    state = "held" if pool.release == "23" else "requeued"
    assert lost_states(pool, transfer_input_files="lab://input") == {state}


def test_role_is_idempotent_and_absent_leaves_htcondors_own_history(pool):
    variables = {**SETTINGS, "condor_retry_quick_seconds": 5}
    assert pool.apply_role("condor_retry", "manager", variables).changed == 0
    pool.apply_role("condor_retry", "manager", {"condor_retry_state": "absent"})
    assert ending(pool, pool.submit("exit 3", **ASKS))[:2] == (3, 1)
    default = "history" if pool.release == "23" else "epochs"
    for machine in (pool.manager, pool["node2"]):
        (source,) = pool_command(pool, "nodes", machine=machine)["sources"]
        assert source["kind"] == default
