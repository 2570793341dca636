"""The pool that the service's benchmarks share, and what the service uses on a node of it."""

import os
import re
from contextlib import contextmanager
from typing import NamedTuple

from lab import Layout, Machine, Pool
from lab.probe import PROGRAM

LAYOUT = Layout([Machine("node1", cpus=4, bmc=True, daemons=["auditd"]), Machine("node2", cpus=4)])


@contextmanager
def bench_pool(*, probe=True):
    """With the playbook's defaults on node1. With LAB_KEEP=NAME it is kept for the next run."""
    with Pool(LAYOUT, os.environ.get("LAB_KEEP")) as pool:
        node = pool["node1"]
        if probe and node.exists(PROGRAM):
            node.probe.update_code()
            node.probe.reset()
        elif probe:
            deploy(pool)
        elif node.exists(PROGRAM):
            deploy(pool, condor_health_state="absent")
        try:
            yield pool
        finally:
            node.mend()
            pool.remove_jobs()


def deploy(pool, **variables):
    pool.playbook(variables, "--limit", "node1")


class Usage(NamedTuple):
    # With the tools that it has started.
    processes: int
    threads: int
    # Of the probe's own processes.
    pss_mb: float
    rss_mb: float
    cpu_seconds: float
    # Of the programs that it started, and that have ended.
    tool_seconds: float


def usage(node):
    group = node.systemctl("show", "--property=ControlGroup", "--value", "condor-health")
    listing = node.output(
        f"for pid in $(cat $(find /sys/fs/cgroup -path '*{group}/cgroup.procs') | sort -u); do"
        " cat /proc/$pid/stat && grep -E '^(Pss|Rss):' /proc/$pid/smaps_rollup; echo ==; done",
        check=False,
    )
    every = [block for block in listing.split("==") if "Pss:" in block]
    own = [block for block in every if "(condor-health)" in block]
    assert own, listing

    def stat(blocks, *columns):
        """Columns as proc(5) numbers them."""
        rows = [block.rpartition(") ")[2].split() for block in blocks]
        return sum(int(row[column - 3]) for row in rows for column in columns)

    def megabytes(kind):
        return sum(int(re.search(rf"{kind}:\s+(\d+)", block)[1]) for block in own) * 1024 / 1e6

    ticks = os.sysconf("SC_CLK_TCK")
    return Usage(
        processes=len(every),
        threads=stat(every, 20),
        pss_mb=megabytes("Pss"),
        rss_mb=megabytes("Rss"),
        cpu_seconds=stat(own, 14, 15) / ticks,
        tool_seconds=stat(own, 16, 17) / ticks,
    )


def host_load():
    return f"host load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
