"""What auditing the slots costs an idle node, in the probe, its tools and the startd together.

PYTHONPATH=tests:files/probes python benchmarks/audit.py
"""

import argparse
import json

from bench_pool import host_load
from condor_health.service.auditor import INTERVAL
from lab import Layout, Machine, Pool
from lab.probe import PROGRAM

LAYOUT = Layout([Machine("narrow", cpus=4), Machine("wide", cpus=128, static=True)])
# Runs the probe's own code on the node, as often as it takes to measure it.
METER = f"""
import json, os, subprocess, sys
sys.path.insert(0, "{PROGRAM}")
from condor_health.condor.audit import Audit, take_audit
from condor_health.condor.config import Config
from condor_health.condor.startd import Startd
from condor_health.system.forking import fork

def seconds(pid):
    ticks = open(f"/proc/{{pid}}/stat").read().split()[13:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

startd, count = int(subprocess.check_output(["pgrep", "-x", "condor_startd"])), int(sys.argv[1])
before, own = seconds(startd), 0.0
for _ in range(count):
    usage = os.wait4(fork(lambda: not take_audit(Startd(Config()), Audit(), feeding=True)), 0)
    assert usage[1] == 0
    own += usage[2].ru_utime + usage[2].ru_stime
print(json.dumps([own / count, (seconds(startd) - before) / count]))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=50)
    audits = parser.parse_args().audits
    with Pool(LAYOUT) as pool:
        pool.playbook()
        for node in pool.nodes:
            own, startd = json.loads(node.output(["python3", "-c", METER, audits]))
            share = 100 * (own + startd) / INTERVAL
            print(f"{node}, {len(node.ads())} slots, {host_load()}")
            print(f"  one audit: {1000 * own:.0f} ms, and {1000 * startd:.0f} ms in the startd")
            print(f"  one every {INTERVAL:g} s: {share:.3f}% of a core")


if __name__ == "__main__":
    main()
