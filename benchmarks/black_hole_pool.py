"""300 real jobs on three 4-core nodes: what a black hole costs, and what must not close a node.

PYTHONPATH=tests python benchmarks/black_hole_pool.py [SCENARIO...]
"""

import argparse
import os
import time
from functools import partial

from bench_pool import host_load
from lab import Layout, Machine, Pool, wait_until
from lab.black_holes import WITH_WRAPPER, break_real_jobs, break_wrapper, mend_wrapper
from lab.probe import PROGRAM

LAYOUT = Layout([Machine(f"node{number}", cpus=4, config=WITH_WRAPPER) for number in (1, 2, 3)])
USERS = ("alice", "bob", "carol")
JOBS = 300


def drain(pool):
    empty = ["condor_q", "-allusers", "-limit", "1", "-af", "ClusterId"]
    wait_until(lambda: not pool.manager.output(empty), "all jobs", timeout=3600, interval=5)


def black_hole(pool, fault, *, check=True, retry=False):
    node = pool["node1"]
    if not check:
        node.probe.configure({"black_hole": {"enabled": False}}, keep_checks=True)
    if retry:
        pool.apply_role("condor_retry", "manager", {"condor_retry_jobs": "all"})
    fault(node)
    batches = {user: pool.submit("sleep 2", JOBS // len(USERS), user=user) for user in USERS}
    drain(pool)
    failed = {
        user: sum(event.exit_code != 0 for event in jobs.finished())
        for user, jobs in batches.items()
    }
    eaten = {user: len(jobs.starts(node)) for user, jobs in batches.items()}
    if retry:
        pool.apply_role("condor_retry", "manager", {"condor_retry_state": "absent"})
    return f"runs on the black hole {eaten}; ended as failed {failed}"


def broken_user(pool):
    broken = pool.submit("exit 1", JOBS)
    wait_until(lambda: all(node.ad()["NodeHealthRefusal"] for node in pool.nodes), "refusals")
    good = pool.submit("sleep 2", 20)
    good.wait_finished(timeout=600)
    meanwhile = len(broken.finished())
    drain(pool)
    return (
        f"the same user's 20 good jobs were done when {meanwhile} broken ones had run;"
        f" in the end {len(broken.finished())} had"
    )


def short_jobs(pool):
    batches = [pool.submit("sleep 1", JOBS // len(USERS), user=user) for user in USERS]
    drain(pool)
    return f"{sum(len(jobs.finished()) for jobs in batches)} finished"


def mass_removal(pool):
    script = "trap 'exit 1' TERM; sleep 600 & wait"
    pool.submit(count=24).wait_finished()
    batches = [pool.submit(script, JOBS // len(USERS), user=user) for user in USERS]
    wait_until(lambda: sum(len(jobs.starts()) for jobs in batches) >= 12, "a full pool")
    pool.remove_jobs()
    pool.wait_negotiations(2)
    return str([node.probe.status()["checks"]["black_hole"]["status"] for node in pool.nodes])


SCENARIOS = {
    "seen-unprotected": partial(black_hole, fault=break_wrapper, check=False),
    "seen": partial(black_hole, fault=break_wrapper),
    "seen-retry": partial(black_hole, fault=break_wrapper, retry=True),
    "unseen-unprotected": partial(black_hole, fault=break_real_jobs, check=False),
    "unseen": partial(black_hole, fault=break_real_jobs),
    "unseen-retry": partial(black_hole, fault=break_real_jobs, retry=True),
    "broken-user": broken_user,
    "short-jobs": short_jobs,
    "mass-removal": mass_removal,
}


def start_afresh(pool):
    pool.remove_jobs()
    for node in pool.nodes:
        mend_wrapper(node)
        wait_until(lambda node=node: len(node.ads()) == 1, f"{node} to be idle")
        node.run("truncate -c -s 0 /var/log/condor/startd_history")
    if not pool["node1"].exists(PROGRAM):
        pool.playbook()
    for node in pool.nodes:
        node.probe.update_code()
        node.probe.reset()
        node.wait_open()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"of {', '.join(SCENARIOS)}; default: all")
    chosen = parser.parse_args().scenarios or list(SCENARIOS)
    if wrong := set(chosen) - SCENARIOS.keys():
        parser.error(f"no scenario {wrong.pop()}")
    with Pool(LAYOUT, os.environ.get("LAB_KEEP")) as pool:
        for name in chosen:
            start_afresh(pool)
            began = time.time()
            outcome = SCENARIOS[name](pool)
            closed = [
                each for each in pool.nodes if "black_hole: fail" in each.journal(since=began)
            ]
            took = time.time() - began
            print(f"{name}: {outcome}; closed {closed}; {took:.0f} s, {host_load()}", flush=True)


if __name__ == "__main__":
    main()
