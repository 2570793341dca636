"""With default settings: how soon a broken EXECUTE closes its node, and how many jobs it costs.

PYTHONPATH=tests python benchmarks/disk_fault.py delay|cost
"""

import argparse
import statistics
import time

from bench_pool import bench_pool, deploy, host_load
from lab import EXECUTE, wait_until

JOBS = 200
FILLER = f"{EXECUTE}/filler"


def time_one_fault(pool, node, inject, phase):
    """Upper bounds: the clock starts before the injection, and stops after a query has ended."""
    node.wait_open()
    pool.wait_offered(node)
    # Lets the last update pass, then spreads the trials evenly over the probe's one-second cycle.
    time.sleep(2 + (phase - time.monotonic()) % 1)
    began = time.monotonic()
    inject()
    node.wait_closed(EXECUTE, interval=0.02)
    closed = time.monotonic()
    wait_until(lambda: EXECUTE in pool.collector_ad(node)["StartError"], "the ad", interval=0.05)
    shown = time.monotonic()
    node.run(["rm", "-f", FILLER])
    node.mend()
    # Spares the wait for clear_after.
    node.probe.reset()
    return closed - began, shown - closed


def delay(trials):
    with bench_pool() as pool:
        node = pool["node1"]
        # In one quick step, so that the time to fill the disk does not count as delay.
        fill = f"fallocate -l $(df -B1 --output=avail {EXECUTE} | tail -n 1) {FILLER}"
        faults = {"full": lambda: node.run(fill), "read-only": node.faults.make_read_only}
        for name, inject in faults.items():
            times = [time_one_fault(pool, node, inject, trial / trials) for trial in range(trials)]
            print(f"{name}, {trials} trials, {host_load()}")
            for step, column in zip(("fault to gate", "gate to collector"), zip(*times)):
                print(
                    f"  {step}: median {statistics.median(column):.2f} s, worst {max(column):.2f} s"
                )


def jobs_lost(pool):
    """The disk fills while the node is busy, so its claims go on asking for jobs."""
    node = pool["node1"]
    jobs = pool.submit("sleep 2", JOBS, transfer_input_files="input.dat")
    jobs.wait_started(node, count=node.machine.cpus)
    node.faults.fill()
    wait_until(
        lambda: all(job["JobStatus"] == 5 for job in pool.queue("-attributes", "JobStatus")),
        "every job to end or be held",
        timeout=600,
        interval=2,
    )
    good = sum(event.exit_code == 0 for event in jobs.finished())
    node.mend()
    pool.remove_jobs()
    return JOBS - good


def cost():
    with bench_pool(probe=False) as pool:
        print(f"no probe: {jobs_lost(pool)} of {JOBS} jobs held or failed, {host_load()}")
        # The black_hole check would otherwise start out knowing of these failures.
        pool["node1"].run(': > "$(condor_config_val STARTD_HISTORY)"')
        deploy(pool)
        print(f"with the probe: {jobs_lost(pool)} of {JOBS} jobs held or failed, {host_load()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=["delay", "cost"])
    parser.add_argument("--trials", type=int, default=20, help="for each fault's delay")
    args = parser.parse_args()
    delay(args.trials) if args.figure == "delay" else cost()
