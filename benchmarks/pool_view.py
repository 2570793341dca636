"""Times condor-health-pool beside condor_status, on a real collector full of cloned ads.

PYTHONPATH=tests python benchmarks/pool_view.py [--nodes 1000 10000] [--runs 3] [--page FILE]

Each node has ten slots. Leave several GB of memory free for the collector.
"""

import argparse
import json
import os
import statistics
from pathlib import Path

from lab import Layout, Machine, Pool, wait_until

HERE = Path(__file__).resolve().parent
PROGRAM = "/usr/local/bin/condor-health-pool"
PAGE = "/tmp/report.html"
# Root on the manager, who advertises the clones, authenticates as condor@password.
LAYOUT = Layout(
    [Machine("node1")],
    manager_config="CLASSAD_LIFETIME = 7200\nALLOW_ADVERTISE_STARTD = condor@lab condor@password",
)
COMMANDS = {
    "status": [PROGRAM, "status"],
    "report": [PROGRAM, "report", f"--output={PAGE}"],
    "metrics": [PROGRAM, "metrics"],
    "condor_status": ["condor_status"],
    "condor_status -compact": ["condor_status", "-compact"],
}
# Our program's peak is its own plus its largest child's, as though the two came at once.
METER = f"""
import os, resource, runpy, subprocess, sys, time
sys.argv = sys.argv[1:]
ours = sys.argv[0] == {PROGRAM!r}
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
try:
    runpy.run_path(sys.argv[0], run_name="__main__") if ours else subprocess.check_call(sys.argv)
finally:
    own, child = (resource.getrusage(who).ru_maxrss for who in (0, -1))
    stat = open("/proc/self/stat").read().split()
    seconds = time.clock_gettime(time.CLOCK_BOOTTIME) - int(stat[21]) / os.sysconf("SC_CLK_TCK")
    print(seconds, (own * ours + child) * 1024 / 1e6, file=sys.stderr)
"""


def prepare(pool):
    """Leaves a real probe's ad on a real busy slot, and nothing that would contact the clones."""
    pool.playbook({"condor_health_checks__quiet": {"load": {"enabled": False}}})
    pool.apply_role("condor_monitor", "condor_manager", {"condor_monitor_report": False})
    pool.submit("sleep 7000").wait_started()
    busy = "JobId =!= undefined && NODE_IS_HEALTHY"
    wait_until(lambda: pool.collector_ads("-constraint", busy), "the job to show in the collector")
    pool.manager.run(["condor_off", "-fast", "-daemon", "negotiator"])


def measure(pool, nodes, runs):
    cloner = (HERE / "pool_view_clones.py").read_text()
    print(pool.manager.output(["python3", "-", str(nodes)], stdin=cloner, timeout=3600))
    status = json.loads(pool.manager.output([PROGRAM, "status", "--json", "--timeout=5m"]))
    assert len(status["nodes"]) == nodes, status["counts"]
    print(f"{'':24}{'median s':>9}{'worst s':>9}{'peak MB':>9}")
    for name, argv in COMMANDS.items():
        patient = [*argv, "--timeout=5m"] if argv[0] == PROGRAM else argv
        meter = ["python3", "-Ic", METER, *patient]
        readings = [pool.manager.run(meter, timeout=600).stderr.split()[-2:] for _ in range(runs)]
        seconds, megabytes = ([float(value) for value in column] for column in zip(*readings))
        print(f"{name:24}{statistics.median(seconds):9.2f}{max(seconds):9.2f}{max(megabytes):9.0f}")
    size = int(pool.manager.output(["stat", "-c", "%s", PAGE]))
    print(f"page: {size / 1e6:.1f} MB; load average: {os.getloadavg()[0]:.1f}\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--page", type=Path, help="save the last report here")
    args = parser.parse_args()
    with Pool(LAYOUT, os.environ.get("LAB_KEEP")) as pool:
        if not pool.reused:
            prepare(pool)
        for nodes in sorted(args.nodes):
            measure(pool, nodes, args.runs)
        if args.page:
            args.page.write_text(pool.manager.read(PAGE))


if __name__ == "__main__":
    main()
