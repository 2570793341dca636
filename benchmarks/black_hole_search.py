"""Times `condor-health-pool black-holes` on a made-up epoch history with planted black holes.

python benchmarks/black_hole_search.py [--records 1000000] [--seed 1]
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

START = 1_800_000_000
WEEK = 7 * 86400
# As in a real record, most of the 3.4 KB is of no interest.
FILLER = "".join(f'{name}Attribute{n} = "some value"\n' for n in range(25) for name in "CJRT")

# cluster, proc, user, node, start, seconds, exit code
Record = tuple[int, int, str, str, int, int, int]


class Week:
    """A pool's week: 5% background failures, and much that looks like a black hole and is not."""

    def __init__(self, records: int, seed: int) -> None:
        self.random = random.Random(seed)
        self.size = records
        self.nodes = [f"node{number:04}" for number in range(max(100, records // 1000))]
        self.users = [f"user{number}" for number in range(30)]
        self._clusters = itertools.count(1)
        # Three alone, and a rack of ten at once: when each begins, how long it lasts, what fails.
        self.planted = {
            self.nodes[7]: (START + 86400, 7200, 1.0),
            self.nodes[23]: (START + 3 * 86400, 86400, 1.0),
            self.nodes[42]: (START + 4 * 86400, 86400, 0.7),
            **dict.fromkeys(self.nodes[60:70], (START + 5 * 86400, 6 * 3600, 1.0)),
        }
        self._outage = START + 2 * 86400

    def records(self) -> Iterator[Record]:
        batches = (self._batch() for _ in itertools.count())
        return itertools.islice(itertools.chain.from_iterable(batches), self.size)

    def _batch(self) -> Iterator[Record]:
        pick = self.random
        user, cluster = pick.choice(self.users), next(self._clusters)
        size = min(2000, int(pick.lognormvariate(3, 1.5)) + 1)
        rate = pick.choices((0.05, 1.0, 0.5), (96, 3, 1))[0]
        began, procs = START + pick.randrange(WEEK), iter(range(size))
        for first in procs:
            # A claim sticks to one node, and gets through more jobs if they fail at once.
            node, now = pick.choice(self.nodes), began + pick.randrange(3600)
            claimed = now
            for proc in itertools.chain([first], procs):
                failed = pick.random() < max(rate, self._trouble(node, now))
                seconds = pick.randint(1, 9) if failed else int(pick.lognormvariate(7, 1))
                yield cluster, proc, user, node, now, seconds, int(failed)
                now += seconds
                if now - claimed > 1200 or pick.random() < 0.03:
                    break

    def _trouble(self, node: str, now: int) -> float:
        if 0 <= now - self._outage < 1200:
            return 1
        began, length, rate = self.planted.get(node, (0, 0, 0))
        return rate if 0 <= now - began < length else 0


FILES = Path(__file__).parents[1] / "files"


def as_text(record: Record, filler: str = FILLER) -> str:
    cluster, proc, user, node, start, seconds, code = record
    return (
        f'{filler}ClusterId = {cluster}\nProcId = {proc}\nOwner = "{user}"\nJobStatus = 2\n'
        f'GlobalJobId = "ap#{cluster}.{proc}#{START}"\nRemoteHost = "slot1_1@{node}"\n'
        f"JobCurrentStartDate = {start}\nJobCurrentStartExecutingDate = {start}\n"
        f"ExitBySignal = false\nExitCode = {code}\nEpochWriteDate = {start + seconds}\n"
        f'*** EPOCH ClusterId={cluster} ProcId={proc} RunInstanceId=0 Owner="{user}"\n'
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    week = Week(args.records, args.seed)
    with tempfile.NamedTemporaryFile("w", suffix=".epochs") as file:
        file.writelines(map(as_text, week.records()))
        file.flush()
        print(f"{args.records:,} records, {file.tell() / 1e9:.1f} GB")
        began = time.monotonic()
        answer = subprocess.check_output(
            [
                sys.executable,
                "-m",
                "condor_health_pool",
                "black-holes",
                "--json",
                "--file",
                file.name,
            ],
            env={**os.environ, "PYTHONPATH": f"{FILES}/monitor:{FILES}/probes"},
        )
    seconds, usage = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"{seconds:.0f} s ({usage.ru_utime + usage.ru_stime:.0f} s of CPU), reading included")
    print(f"{usage.ru_maxrss / 1024:.0f} MB; load average {os.getloadavg()[0]:.1f}")
    named = {each["node"] for each in json.loads(answer)["black_holes"]}
    print(f"found {len(named & week.planted.keys())} of {len(week.planted)} planted nodes")
    print(f"other nodes named: {sorted(named - week.planted.keys())}")


if __name__ == "__main__":
    main()
