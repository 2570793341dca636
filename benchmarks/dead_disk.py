"""Time from a fault of EXECUTE's disk to a closed node, on a real kernel in QEMU.

The clock starts before the fault is injected over ssh, and stops when the startd's own ad, polled
over ssh, shows the node closed. So each figure is an upper bound.
"""

import argparse
import os
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from kernel.guest.disk_faults import FAULTS
from kernel.guest.snapshots import open_guest, resume

# The writable check's default sync_interval.
CYCLE = 7
SETTLE = 2


def delay(guest, state, fault, phase):
    resume(guest, state)
    # A snapshot always resumes at the same point of the probe's cycle.
    time.sleep(SETTLE + phase * CYCLE)
    began = time.monotonic()
    FAULTS[fault](guest, "execute")
    ad = guest.node.wait_closed(interval=0.05)
    return time.monotonic() - began, ad["NodeHealthCause"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="for each case (default: 3)")
    runs = parser.parse_args().runs
    print("| EXECUTE | fault | median s | worst s | cause |\n|---|---|---|---|---|")
    with open_guest() as guest:
        for state in ("ext4-writing", "xfs-writing", "ext4", "xfs"):
            for fault in FAULTS:
                seen = [delay(guest, state, fault, run / runs) for run in range(runs)]
                times, causes = zip(*seen)
                figures = f"{statistics.median(times):.1f} | {max(times):.1f}"
                row = f"| {state} | {fault} | {figures} | {', '.join(sorted(set(causes)))} |"
                print(row, flush=True)
    print(f"load average {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
