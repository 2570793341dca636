"""CPU time for one round of the same 15 checks: a real NHC against the resident probe.

NHC_SOURCE=/path/to/nhc PYTHONPATH=files/probes python benchmarks/nhc.py

Needs root: the node is a PID namespace, so that it has exactly the processes asked for.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from condor_health.nhc_import.importer import translate
from condor_health.system.sysfs import count_cpus

LINES = """\
check_fs_mount_rw -f /
check_fs_mount -t proc -f /proc
check_fs_free / 1%
check_fs_ifree / 1k
check_hw_cpuinfo {sockets} {cores} {threads}
check_hw_physmem 1M 64T 5%
check_hw_swap 0 1T
check_hw_mem_free 1M
check_hw_eth lo
check_ps_loadavg 1000
check_ps_service -u root benchd
check_ps_daemon otherd root
check_file_test -r -w -x -d -k /tmp
check_file_stat -m 0666 -t 1 -T 3 /dev/null
check_file_contents /etc/passwd '/^root:x:0:0:/'
"""
PROBE = [sys.executable, "-m", "condor_health"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def probe_seconds(probe):
    """Of the supervisor and its workers, with their ended threads and children."""
    total = 0.0
    for process in (probe, *probe.children(recursive=True)):
        # The number that clock_getcpuclockid(3) gives: /proc counts only in steps of 10 ms.
        total += time.clock_gettime(~process.pid << 3 | 2)
        total += sum(process.cpu_times()[2:4])
    return total


def nhc_seconds(source, conf):
    argv = [f"{source}/nhc", "-c", conf, "-l", os.devnull, f"INCDIR={source}/scripts"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*argv, "MARK_OFFLINE=0"], check=True, start_new_session=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def passing(config):
    answer = subprocess.run(
        [*PROBE, "status", "--json", "--config", config], capture_output=True, check=False
    )
    return sum(check["status"] == "ok" for check in json.loads(answer.stdout)["checks"].values())


def write_configs(folder, interval):
    conf, config = folder / "nhc.conf", folder / "config.json"
    conf.write_text("".join(f"* || {line}\n" for line in LINES.format(**count_cpus()).splitlines()))
    imported = translate(str(conf)).checks()
    assert len(imported) == 15
    assert "nhc" not in imported
    checks = {name: {**options, "interval": interval} for name, options in imported.items()}
    places = {"state_dir": str(folder / "state"), "run_dir": str(folder / "run")}
    config.write_text(json.dumps({"version": 1, **places, "checks": checks}))
    return conf, config


def measure(folder, args):
    """As process 1 of the namespace, whose end is the end of all that it started."""
    conf, config = write_configs(folder, args.interval)
    for daemon in ("benchd", "otherd"):
        subprocess.Popen([shutil.copy("/bin/sleep", folder / daemon), "1d"])
    for _ in range(args.processes[0] - len(psutil.pids()) - 2):
        subprocess.Popen(["sleep", "1d"])
    probe = psutil.Popen([*PROBE, "watch", "--feed", "-", "--config", config], **QUIET)
    # Start-up is over after one round, and the window then opens between two rounds.
    time.sleep(args.interval * 1.5)
    assert passing(config) == 15
    began, spent_before, nhc = time.monotonic(), probe_seconds(probe), []
    for done in range(1, args.rounds + 1):
        nhc.append(nhc_seconds(args.nhc, conf))
        time.sleep(max(0, began + done * args.interval - time.monotonic()))
    rounds = (time.monotonic() - began) / args.interval
    ours, theirs = (probe_seconds(probe) - spent_before) / rounds, sum(nhc) / len(nhc)
    assert passing(config) == 15
    print(
        f"{args.processes[0]} processes: NHC {theirs * 1000:.0f} ms, probe {ours * 1000:.1f} ms"
        f" a round, 1/{theirs / ours:.0f} (load {os.getloadavg()[0]:.1f}, {os.cpu_count()} cores)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--nhc", default=os.environ.get("NHC_SOURCE"), help="a checkout of NHC")
    parser.add_argument("--processes", type=int, nargs="+", default=[100, 2000])
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--interval", type=float, default=10, help="seconds between rounds")
    args = parser.parse_args()
    if not args.nhc:
        print("skipped: set NHC_SOURCE to a checkout of NHC")
    elif os.getpid() == 1:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), args)
    else:
        for count in args.processes:
            again = [sys.executable, *sys.argv, "--processes", str(count)]
            subprocess.run(["unshare", "--pid", "--kill-child", "--mount-proc", *again], check=True)


if __name__ == "__main__":
    main()
