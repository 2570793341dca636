"""What scripts/demo shows."""

import signal
import sys
import textwrap
import time
from collections import Counter

from . import Layout, Machine, Pool, wait_until

LAYOUT = Layout([Machine("node1", bmc=True), Machine("node2", bmc=True)])
POOL_HEALTH = (
    "condor_status -constraint 'DynamicSlot =!= true' -af:h Machine NODE_IS_HEALTHY StartError"
)


def say(text):
    print(f"\n== {text}")


def show(machine, command):
    print(f"{machine}$ {command}")
    print(textwrap.indent(machine.output(command, check=False), "    "))


def wait_for_collector(pool, node, *, healthy):
    began = time.monotonic()
    wait_until(
        lambda: pool.collector_ad(node)["NODE_IS_HEALTHY"] is healthy,
        f"the collector to show the change on {node}",
        interval=0.1,
    )
    return time.monotonic() - began


def show_next_starts(pool, jobs, count):
    # A job's start is logged a second after its slot accepted it.
    since = time.time() + 2
    starts = Counter(start.node for start in jobs.wait_started(since=since, count=count))
    print("The next jobs ran on:", ", ".join(f"{n}: {starts[n.name]}" for n in pool.nodes))


def demonstrate(pool):
    node = pool["node1"]
    say("Applying the playbook, with no variables set")
    print("$ ansible-playbook nodehealth.condor.site")
    for host, counts in pool.playbook().recap.items():
        print(f"    {host}: ok={counts['ok']} changed={counts['changed']}")
    for each in pool.nodes:
        wait_for_collector(pool, each, healthy=True)
    show(pool.manager, POOL_HEALTH)

    say("Submitting a stream of jobs")
    jobs = pool.stream()
    show_next_starts(pool, jobs, 8)

    say(f"Filling {node}'s scratch disk")
    node.faults.fill()
    seconds = wait_for_collector(pool, node, healthy=False)
    print(f"The collector showed it closed {seconds:.1f} s later.")
    show(pool.manager, POOL_HEALTH)
    show(node, "condor-health status")
    show_next_starts(pool, jobs, 8)

    say("Freeing the space. A node is slow to reopen, so that a blip does not flap it")
    node.mend()
    print(f"It reopened by itself {wait_for_collector(pool, node, healthy=True):.0f} s later.")
    show(pool.manager, POOL_HEALTH)
    jobs.wait_started(node, since=time.time())
    show_next_starts(pool, jobs, 8)


def main():
    # An exit by exception lets `with` remove the pool.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    say("Starting an HTCondor pool: a manager and two execute nodes")
    with Pool(LAYOUT) as pool:
        demonstrate(pool)
        say("Removing the pool")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
