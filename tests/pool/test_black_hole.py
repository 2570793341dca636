"""The black_hole check with real jobs, and with pauses of seconds instead of minutes."""

import time

import pytest

from lab import Layout, Machine, wait_until
from lab.black_holes import (
    WITH_PLUGIN,
    WITH_WRAPPER,
    break_gpu,
    break_real_jobs,
    break_wrapper,
    forbid_wrapper,
    install_plugin,
    mend_wrapper,
    skip_on_second_release,
)

RELEASES = ("23", "25")
GPUS = "MACHINE_RESOURCE_GPUs = GPU-aaaaaaaa, GPU-bbbbbbbb\n"
LAYOUT = Layout(
    [
        Machine("node1", cpus=4, config=WITH_WRAPPER + GPUS),
        Machine("node2", cpus=4, config="MAX_HISTORY_LOG = 20000\nMAX_HISTORY_ROTATIONS = 20\n"),
    ],
    config=WITH_PLUGIN,
)
USERS = ("alice", "bob", "carol")


def prepare(pool):
    mend_wrapper(pool["node1"])


@pytest.fixture(autouse=True)
def _clean_slate(pool):
    yield
    pool.remove_jobs()
    mend_wrapper(pool["node1"])
    for node in pool.nodes:
        wait_until(lambda node=node: len(node.ads()) == 1, f"{node} to be idle")
        node.run("truncate -c -s 0 /var/log/condor/startd_history")


def configure(*nodes, **options):
    for node in nodes:
        node.probe.configure({"black_hole": {"brake_wait": 1, **options}}, keep_checks=True)


def wait_cause(node, code):
    def caused():
        ad = node.ad()
        assert ad["NodeHealthCause"] == f"black_hole:{code}", ad["NodeHealthReason"]
        return ad

    return wait_until(caused, f"{node} to report {code}", interval=1)


def test_broken_wrapper_closes_the_node_until_it_is_mended(pool):
    skip_on_second_release(pool)
    node = pool["node1"]
    break_wrapper(node)
    jobs = pool.submit(count=40, on=node)
    node.wait_closed("libsite.so")
    mend_wrapper(node)
    codes = [event.exit_code for event in jobs.wait_finished()]
    assert 4 <= codes.count(127) < 20
    assert node.probe.status()["checks"]["black_hole"]["status"] == "ok"


def test_failed_starts_close_the_node(pool):
    node = pool["node1"]
    configure(node, streak=2)
    forbid_wrapper(node)
    pool.submit(count=4, on=node)
    node.wait_closed("the job wrapper")


def test_jobs_stopped_by_their_user_are_not_counted_even_before_they_start(pool):
    if pool.release == "23":
        pytest.skip("HTCondor 23 records a job removed during input transfer as a failed start")
    node = pool["node2"]
    install_plugin(node, "sleep 600")
    running = pool.submit("trap 'exit 1' TERM; sleep 600 & wait", 2, on=node)
    fetching = pool.submit(count=2, on=node, transfer_input_files="lab://input")
    wait_until(lambda: node.output("pgrep -cfx 'sleep 600'", check=False) == "4", "four jobs")
    for jobs in (running, fetching):
        pool.manager.run(f"condor_hold {jobs.cluster}.0 && condor_vacate_job {jobs.cluster}.1")
    pool.remove_jobs()
    wait_until(lambda: len(node.ads()) == 1, "the stopped jobs to end")
    pool.submit(on=node).wait_finished()

    def succeeded():
        ad = node.ad()
        return ad["NodeHealthJobsFinished"] > ad["NodeHealthJobsFailed"]

    wait_until(succeeded, "the last job to be counted")
    assert node.ad()["NodeHealthJobsFinished"] == 1


def test_several_users_close_the_node_and_probation_takes_one_job(pool):
    node = pool["node1"]
    configure(node, back_off=8, max_back_off=16)
    break_real_jobs(node)
    for user in USERS:
        pool.submit("sleep 600", 40, user=user, on=node)
    node.wait_closed("alice, bob, carol")
    # A job that is still fetching its files would find the wrapper mended.
    wait_until(lambda: len(node.ads()) == 1, "the last failing jobs to end")
    mend_wrapper(node)
    wait_cause(node, "probation")

    def running():
        return int(node.output("pgrep -cfx 'sleep 600'", check=False))

    wait_until(running, "a trial job")
    pool.wait_negotiations(1)
    assert running() == 1


def test_one_users_broken_jobs_are_delayed_and_nothing_else_is(pool):
    skip_on_second_release(pool)
    configure(*pool.nodes, back_off=60)
    began = time.time()
    broken = pool.submit("exit 1", 50)
    for node in pool.nodes:
        ad = wait_cause(node, "turning_away")
        assert f"alice's jobs with {broken.folder}/job.sh" in ad["StartError"]
    analyze = f"condor_q -better-analyze -reverse -machine slot1@node1 {broken.cluster}.49"
    why = f'{broken.folder}/job.sh" && isString("such jobs have just failed fast'
    wait_until(lambda: why in pool.manager.output(analyze), "the user to be told why")
    assert {event.exit_code for event in pool.submit(count=4).wait_finished()} == {0}
    broken.wait_finished()
    for node in pool.nodes:
        assert "node closed" not in node.journal(since=began)


def test_mass_removal_is_no_evidence_and_counts_survive_rotation_and_restart(pool):
    skip_on_second_release(pool)
    node = pool["node2"]
    before = node.ad()["NodeHealthJobsFinished"]
    short = pool.submit(count=24, on=node)
    short.wait_finished(count=6)
    node.probe.restart()
    short.wait_finished()
    doomed = pool.submit("trap 'exit 1' TERM; sleep 600 & wait", 4, on=node)
    doomed.wait_started(count=4)
    pool.remove_jobs()
    wait_until(lambda: len(node.ads()) == 1, "the removed jobs to end")
    assert node.probe.status()["checks"]["black_hole"]["status"] == "ok"
    pool.submit("exit 1", on=node).wait_finished()
    wait_until(lambda: node.ad()["NodeHealthJobsFailed"], "the last job to be counted")
    ad = node.ad()
    assert (ad["NodeHealthJobsFinished"] - before, ad["NodeHealthJobsFailed"]) == (25, 1)
    assert len(node.output("ls /var/log/condor/startd_history.*").split()) >= 3


def test_gpu_that_fails_its_jobs_is_taken_out_alone(pool):
    skip_on_second_release(pool)
    node = pool["node1"]
    break_gpu(node, "GPU-aaaaaaaa")
    configure(node)
    batches = [pool.submit(count=12, user=user, on=node, request_gpus=1) for user in USERS]
    ad = wait_cause(node, "bad_gpu")
    found = time.time()
    assert ad["NODE_IS_HEALTHY"] is True
    batches.append(pool.submit(count=2, user="dave", on=node, request_gpus=1))
    batches.append(pool.submit(count=2, user="erin", on=node))
    for jobs in batches[-2:]:
        assert {event.exit_code for event in jobs.wait_finished(since=found)} == {0}
