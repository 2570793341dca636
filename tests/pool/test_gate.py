"""The gate in START holds whatever happens to the probe or the startd.

Each test acts on a partitionable and a static node at once.
"""

import re
import time

import pytest

from lab import RELEASES, Layout, Machine, stays, wait_until  # noqa: F401
from lab.probe import UNIT

SITE_POLICY = 'START = TARGET.Owner == "alice" || TARGET.Owner == "bob"'
LAYOUT = Layout(
    [
        Machine("partitionable", config=SITE_POLICY),
        Machine("static", static=True, config=SITE_POLICY),
    ],
    manager_config="NEGOTIATOR_INTERVAL = 2\nNEGOTIATOR_CYCLE_DELAY = 1",
)
SILENT = "the health probe is silent"
SICK = "/run/sick"
# So slow that whatever a starting probe assumes about it lasts long enough to be seen.
SLOW_CHECK = {
    "type": "command",
    "argv": ["/bin/sh", "-c", f"sleep 4; [ ! -e {SICK} ] || {{ echo bad fan; exit 2; }}"],
    "interval": 1,
    "timeout": 60,
    "fail_after": 0,
    "clear_after": 0,
}


@pytest.fixture(autouse=True)
def nodes(pool):
    yield pool.nodes
    for node in pool.nodes:
        node.run(["rm", "-f", SICK])
        deaths = re.findall(r"The STARTD \(pid \d+\) (.*)", node.condor_log("MasterLog"))
        assert set(deaths) <= {"exited with status 0"}, f"the startd of {node} crashed"


def offered_as_open(pool):
    return all(pool.collector_ad(node)["NODE_IS_HEALTHY"] is True for node in pool.nodes)


def heartbeat_ages(pool):
    return [time.time() - (pool.collector_ad(node)["NodeHealthBeat"] or 0) for node in pool.nodes]


def refusals(node):
    """A partitionable slot refuses the claim; a static one accepts it and refuses its job."""
    return len(re.findall("claiming protocol failed|Requirements check failed", node.condor_log()))


def wait_for_jobs_everywhere(jobs, nodes):
    since = time.time()
    for node in nodes:
        jobs.wait_started(node, since)


def wait_for_new_probe(node, old_pid):
    wait_until(lambda: node.probe.pid() not in (0, old_pid), f"a new probe on {node}")
    node.probe.wait_ready()


def restart_startds(pool):
    """Returns once the collector offers the new startds' slots."""
    before = {node: node.ad()["MyAddress"] for node in pool.nodes}
    for node in pool.nodes:
        node.systemctl("restart", "condor")
    wait_until(
        lambda: all(pool.collector_ad(node)["MyAddress"] != old for node, old in before.items()),
        "the new startds to reach the collector",
    )


@pytest.mark.parametrize("signal", ["KILL", "STOP"])
def test_killed_or_frozen_probe_comes_back_by_itself(pool, nodes, signal):
    before = {node: node.probe.pid() for node in nodes}
    for node, pid in before.items():
        node.run(["kill", f"-{signal}", pid])

    for node, pid in before.items():
        wait_for_new_probe(node, pid)
    wait_for_jobs_everywhere(pool.stream(), nodes)
    for node in nodes:
        node.faults.make_read_only()
        node.wait_closed("read-only")


def test_stopped_probe_closes_the_node_says_why_and_lets_running_jobs_finish(pool, nodes):
    running = [pool.submit(f"until [ -e {SICK} ]; do sleep 1; done", on=node) for node in nodes]
    for job in running:
        job.wait_started()

    for node in nodes:
        node.systemctl("stop", UNIT)
    wait_until(
        lambda: all(SILENT in pool.collector_ad(node)["StartError"] for node in nodes),
        "the collector to show why",
    )
    waiting = pool.stream()
    for node, job in zip(nodes, running):
        node.run(["touch", SICK])
        assert [end.exit_code for end in job.wait_finished()] == [0]
        assert len(job.starts()) == 1
    pool.wait_negotiations(2)

    assert waiting.starts() == []
    for node in nodes:
        node.systemctl("start", UNIT)
    wait_for_jobs_everywhere(waiting, nodes)


def test_startd_refuses_jobs_that_were_matched_with_a_stale_ad(pool, nodes):
    # Some releases of the startd crash here if START is FALSE rather than UNDEFINED.
    # A new startd's next routine update of the collector is five minutes away.
    restart_startds(pool)
    wait_until(lambda: offered_as_open(pool), "the collector to offer the nodes")
    wait_until(lambda: min(heartbeat_ages(pool)) > 4, "the collector's copies to settle")
    for node in nodes:
        # Without this file, nothing tells the collector that the probe has stopped.
        node.run(f"systemctl stop {UNIT} && rm /run/{UNIT}/refresh.ad")
    for node in nodes:
        node.wait_closed(SILENT)
    assert offered_as_open(pool)
    before = {node: refusals(node) for node in nodes}

    waiting = pool.stream()
    wait_until(lambda: all(refusals(n) > count for n, count in before.items()), "refusals")
    pool.wait_negotiations(1)

    assert waiting.starts() == []


@pytest.mark.parametrize("cause", ["held node", "no probe"])
def test_no_job_slips_in_when_the_startd_restarts(pool, nodes, cause):
    # Neither cause hinders a job by itself, so one that got in would be seen to start.
    for node in nodes:
        if cause == "held node":
            node.probe.run("hold", "--reason", "new memory", check=True)
        else:
            node.systemctl("stop", UNIT)
    for node in nodes:
        node.wait_closed()
    waiting = pool.stream()

    restart_startds(pool)
    pool.wait_negotiations(3)

    assert waiting.starts() == []
    for node in nodes:
        node.wait_closed("new memory" if cause == "held node" else SILENT)
        node.probe.run("release", check=True)
        node.systemctl("start", UNIT)
    wait_for_jobs_everywhere(waiting, nodes)


def test_healthy_node_takes_jobs_after_its_startd_restarts(pool, nodes):
    restart_startds(pool)

    wait_for_jobs_everywhere(pool.stream(), nodes)


def test_idle_node_takes_jobs_though_the_collectors_heartbeat_is_old(pool, nodes):
    wait_until(lambda: min(heartbeat_ages(pool)) > 25, "the collector's copies to age", interval=2)

    wait_for_jobs_everywhere(pool.stream(), nodes)


def test_site_start_with_or_is_both_honoured_and_gated(pool, nodes):
    unwanted = pool.submit(count=4, user="carol")
    for user in ("alice", "bob"):
        for job in [pool.submit(user=user, on=node) for node in nodes]:
            job.wait_finished()

    for node in nodes:
        node.probe.run("hold", "--reason", "new memory", check=True)
        node.wait_closed("new memory")
    # Without parentheses, a gate would bind to bob's side of the || alone.
    gated = [pool.submit(count=4, user=user) for user in ("alice", "bob")]
    pool.wait_negotiations(2)

    assert [jobs.starts() for jobs in (unwanted, *gated)] == [[], [], []]


def test_restarting_the_probe_neither_closes_a_healthy_node_nor_opens_a_sick_one(pool, nodes):
    healthy, sick = nodes
    sick.run(["touch", SICK])
    for node in nodes:
        node.probe.configure({"fan": SLOW_CHECK})
    healthy.wait_open()
    sick.wait_closed("bad fan")
    waiting = pool.stream(on=sick)

    def verdicts_hold():
        assert healthy.ad()["StartError"] == ""
        assert "bad fan" in sick.ad()["StartError"]
        return True

    for restart in (f"restart --no-block {UNIT}", f"kill --signal=KILL {UNIT}"):
        before = {node: node.probe.pid() for node in nodes}
        for node in nodes:
            node.systemctl(*restart.split())
        stays(verdicts_hold, seconds=7, interval=0.1)
        for node, pid in before.items():
            wait_for_new_probe(node, pid)
        assert verdicts_hold()

    assert waiting.starts() == []


def test_node_stays_closed_after_boot_until_every_check_has_reported(pool, nodes):
    for node in nodes:
        node.run(["touch", SICK])
        node.probe.configure({"fan": SLOW_CHECK})
        node.wait_closed("bad fan")
    waiting = pool.stream()

    for node in nodes:
        # As at boot, the probe finds nothing in /run.
        node.run(f"systemctl stop {UNIT} && rm -r /run/{UNIT} && systemctl restart condor {UNIT}")
    for node in nodes:
        wait_until(lambda node=node: "bad fan" in node.ad()["StartError"], "the first result")
    pool.wait_negotiations(1)

    assert waiting.starts() == []
