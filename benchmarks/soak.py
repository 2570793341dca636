"""The probe under long strain. Exits 1 if it does not hold up.

PYTHONPATH=tests python benchmarks/soak.py hangs|saturation
"""

import argparse
import math
import os
import time

from bench_pool import bench_pool, host_load, usage
from lab import EXECUTE, wait_until

SHARE = "/mnt/share"
# EXECUTE is a tmpfs in the lab. This folder, like LOG and the root, is on the host's real disk.
SCRATCH = "/var/spool/soak"


def every(interval, seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        yield
        time.sleep(interval)


def hangs(seconds):
    with bench_pool() as pool:
        node = pool["node1"]
        node.faults.mount_share(SHARE)
        node.probe.configure({"share": {"type": "mount", "path": SHARE}}, keep_checks=True)
        pid, healthy = node.probe.pid(), usage(node)
        node.faults.hang_share(SHARE)
        node.bmc.hang()
        counts = [usage(node)[:2] for _ in every(2, seconds)]
        faults = {name: check["code"] for name, check in node.probe.status()["checks"].items()}
        began = time.monotonic()
        node.faults.make_read_only()
        wait_until(lambda: "execute:read_only" in node.ad()["NodeHealthFaults"], interval=0.02)
        delay = time.monotonic() - began
        restarted = node.probe.pid() != pid
        node.mend()
        node.wait_open()
    print(f"{seconds:g} s with share={faults['share']}, chassis={faults['chassis']}, {host_load()}")
    print(f"  healthy: {healthy.processes} processes, {healthy.threads} threads")
    size = len(counts) // 5
    peaks = [tuple(map(max, zip(*counts[part * size :][:size]))) for part in range(5)]
    print(f"  most (processes, threads) in each fifth of the time: {peaks}")
    print(f"  a read-only {EXECUTE} was then reported in {delay:.2f} s; restarted: {restarted}")
    # A write that is under way adds a thread for a moment; a pile-up would add one in each run.
    flat = all(last <= first + 3 for first, last in zip(peaks[1], peaks[-1]))
    return flat and delay < 2 and faults["share"] == "hung" and not restarted


def saturation(seconds, nice):
    with bench_pool() as pool:
        node = pool["node1"]
        slots = node.machine.cpus
        node.run(["install", "-d", "-m", "1777", SCRATCH])
        check = {"scratch": {"type": "writable", "path": SCRATCH}}
        node.probe.configure(check, keep_checks=True)
        pid, since = node.probe.pid(), time.time()
        script = (
            f"renice -n {nice} $$; for n in $(seq {math.ceil(os.cpu_count() / slots)});"
            " do sha256sum /dev/zero & done;"
            f" while dd if=/dev/zero of={SCRATCH}/$$ bs=1M count=256 conv=fsync; do :; done"
        )
        jobs = pool.submit(script, slots, on=node)
        jobs.wait_started(count=slots)
        ages, statuses, writes = [], set(), []
        for _ in every(1, seconds):
            ad = node.ad()
            ages.append(time.time() - ad["NodeHealthBeat"])
            statuses.add((ad["NODE_IS_HEALTHY"], ad["NodeHealthFaults"]))
            if len(ages) % 10 == 0:
                began = time.monotonic()
                node.run(f"dd if=/dev/zero of={SCRATCH}/sample bs=4k count=1 conv=fsync")
                writes.append(time.monotonic() - began)
        load, ended, restarted = host_load(), jobs.finished(), node.probe.pid() != pid
        journal = node.journal(since=since)
    print(f"{seconds:g} s with {slots} jobs at nice {nice}, {load}")
    print(
        f"  oldest heartbeat: {max(ages):.1f} s; slowest sampled 4 KiB fsync: {max(writes):.1f} s"
    )
    print(f"  (NODE_IS_HEALTHY, faults) seen: {statuses}; restarted: {restarted}")
    print(f"  the journal: {journal}")
    return all(healthy is True for healthy, _ in statuses) and not restarted and not ended


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("strain", choices=["hangs", "saturation"])
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--nice", type=int, default=0, help="of the saturating jobs")
    args = parser.parse_args()
    held = hangs(args.seconds) if args.strain == "hangs" else saturation(args.seconds, args.nice)
    raise SystemExit(0 if held else 1)
