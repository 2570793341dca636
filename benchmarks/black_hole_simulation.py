"""Drives the real black-hole rule with a simulated pool. docs/black-holes.md has the model.

python benchmarks/black_hole_simulation.py [--nodes 1000] [--days 30] [--seed 1]
"""

from __future__ import annotations

import argparse
import heapq
import itertools
import math
import random
import statistics
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "files/probes"))

from condor_health.checks.black_hole.limits import Limits, World
from condor_health.checks.black_hole.records import Job, Outcome
from condor_health.checks.black_hole.rule import Rule

HOUR, DAY = 3600, 86400
NEGOTIATION = 60
CLAIM_WORKLIFE = 1200
# From a job's end to the startd's knowing the verdict.
LATENCY = 0.6
FAULT_LENGTH = 6 * HOUR
SLOTS = (8, 16, 32, 64)


@dataclass(eq=False)
class User:
    name: str
    share: float
    failure_rate: float
    median_run: float
    # Jobs that fail anywhere, at the head of the user's queue.
    broken: int = 0


@dataclass
class Fault:
    began: float
    canary_sees: bool
    # When each job was lost, in seconds from the first loss.
    losses: list[float] = field(default_factory=list)
    first_loss: float | None = None
    recovery: float | None = None


class Node(World):
    def __init__(self, pool: Simulation, slots: int) -> None:
        self.pool, self.slots, self.free = pool, slots, slots
        self.rule = Rule(pool.limits, self)
        self.fault: Fault | None = None
        self.mended: Fault | None = None
        self.suspects: list[str] = []
        # When the running jobs that are still on trial began.
        self.young: list[float] = []
        self.was_closed = False

    def canary(self, now: float) -> str:
        return "broken" if self.fault and self.fault.canary_sees else ""

    def share_suspecting(self, user: str) -> float:
        others = self.pool.suspected[user] - (user in self.suspects)
        return 100 * others / (len(self.pool.nodes) - 1)

    def admits(self, user: User, executable: str, now: float) -> bool:
        """What the expression from verdict.py decides in the startd."""
        scope = self.rule.node
        if scope.is_clean:
            return True
        if scope.is_closed(now):
            return False
        if any(each.covers(user.name, executable) for each in scope.turned_away(now)):
            return False
        on_trial = any(each.covers(user.name, executable) for each in scope.on_trial(now))
        return not (self.young and (scope.closure or scope.is_suspect(now) or on_trial))


class Simulation:
    def __init__(self, nodes: int, days: float, seed: int, limits: Limits) -> None:
        self.random = random.Random(seed)
        self.limits, self.end, self.now = limits, days * DAY, 0.0
        self.nodes = [Node(self, self.random.choice(SLOTS)) for _ in range(nodes)]
        # Uneven shares, and failure rates that average 5%.
        rates = itertools.cycle((0.05, 0.01, 0.09, 0.02, 0.13, 0.0))
        self.users = [
            User(f"user{rank}", 1 / rank**0.5, next(rates), self.random.uniform(0.5, 2) * HOUR)
            for rank in range(1, 37)
        ]
        self.active: list[User] = []
        self.busy, self.demand = 0, 0.0
        self.suspected: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()
        self.faults: list[Fault] = []
        self.troubled: dict[Node, None] = {}
        self._events: list[tuple[float, int, Callable[..., None], tuple[Any, ...]]] = []
        self._order = itertools.count()

    def run(self) -> Simulation:
        self._repeat(self._change_demand, 6 * HOUR, first=0)
        self._repeat(self._break_one_batch, 4 * HOUR)
        self._repeat(self._break_several_batches, DAY)
        self._repeat(self._break_node, 150 * DAY / len(self.nodes))
        self._at(0, self._negotiate)
        while self._events[0][0] < self.end:
            self.now, _, action, arguments = heapq.heappop(self._events)
            action(*arguments)
        return self

    def _at(self, when: float, action: Callable[..., None], *arguments: Any) -> None:
        heapq.heappush(self._events, (when, next(self._order), action, arguments))

    def _repeat(self, action: Callable[[], None], gap: float, first: float | None = None) -> None:
        def again() -> None:
            action()
            self._repeat(action, gap)

        self._at(self.now + self.random.expovariate(1 / gap) if first is None else first, again)

    def _change_demand(self) -> None:
        self.active = self.random.sample(self.users, self.random.randint(4, 16))
        slots = sum(node.slots for node in self.nodes)
        self.demand = slots * self.random.choice((0.6, 0.9, 1, 1))

    def _break_batch(self, user: User) -> None:
        self.counts["broken batches"] += 1
        size = min(self.random.lognormvariate(math.log(500), 1.5), 50_000)
        user.broken += math.ceil(size * len(self.nodes) / 1000)

    def _break_one_batch(self) -> None:
        self._break_batch(self.random.choice(self.active))

    def _break_several_batches(self) -> None:
        for user in self.random.sample(self.active, self.random.randint(3, 4)):
            self._break_batch(user)

    def _break_node(self) -> None:
        node = self.random.choice(self.nodes)
        if not node.fault and self.now < self.end - FAULT_LENGTH - 3 * HOUR:
            node.fault, node.mended = Fault(self.now, self.random.random() < 0.5), None
            self.faults.append(node.fault)
            self._at(self.now + FAULT_LENGTH, self._mend, node)

    def _mend(self, node: Node) -> None:
        node.fault, node.mended = None, node.fault

    def _negotiate(self) -> None:
        self._at(self.now + NEGOTIATION, self._negotiate)
        for node in list(self.troubled):
            node.rule.advance(self.now)
            self._publish(node)
        users = list(dict.fromkeys([*self.active, *(each for each in self.users if each.broken)]))
        # Jobs that fail at once use nothing up, so their owner keeps a good priority.
        weights = list(itertools.accumulate(u.share * (5 if u.broken else 1) for u in users))
        open_nodes = [node for node in self.nodes if node.free]
        self.random.shuffle(open_nodes)
        for node in open_nodes:
            if self.busy >= self.demand:
                break
            # Depth first: a user takes all of a node's free slots that it will give.
            for user in self.random.choices(users, cum_weights=weights, k=3):
                while node.free and self._start(node, user, self.now):
                    pass

    def _start(self, node: Node, user: User, claimed: float) -> bool:
        broken = user.broken > 0 and node.admits(user, "broken", self.now)
        if not broken and not node.admits(user, "usual", self.now):
            return False
        user.broken -= broken
        unlucky = self.random.random() < user.failure_rate
        if node.fault:
            length = self.random.uniform(1, 5)
        elif broken or unlucky:
            length = self.random.lognormvariate(math.log(5), 1)
        else:
            length = min(self.random.lognormvariate(math.log(user.median_run), 1.4), 2 * DAY)
        outcome = Outcome.FAILED if node.fault or broken or unlucky else Outcome.SUCCEEDED
        job = Job(user.name, "broken" if broken else "usual", self.now, self.now + length, outcome)
        node.free -= 1
        self.busy += 1
        self.counts["jobs"] += 1
        self.counts["background failures"] += unlucky and not broken
        self.counts["jobs of broken batches"] += broken
        self._at(job.ended, self._finish, node, user, job, claimed)
        self._record(node, is_good=not broken and not unlucky)
        if not node.rule.is_clean:
            node.young.append(self.now)
            if length > self.limits.quick + 2:
                self._at(self.now + self.limits.quick + 2, self._survive, node, self.now)
        return True

    def _record(self, node: Node, *, is_good: bool) -> None:
        if (fault := node.fault) and is_good:
            fault.first_loss = fault.first_loss or self.now
            fault.losses.append(self.now - fault.first_loss)
        elif (mended := node.mended) and is_good:
            mended.recovery = self.now - mended.began - FAULT_LENGTH
            node.mended = None

    def _finish(self, node: Node, user: User, job: Job, claimed: float) -> None:
        node.free += 1
        self.busy -= 1
        if job.started in node.young:
            node.young.remove(job.started)
        # The claim's next job starts before the probe has read of this one.
        if self.now - claimed < CLAIM_WORKLIFE:
            self._start(node, user, claimed)
        if job.outcome is Outcome.FAILED or not node.rule.is_clean:
            self._at(self.now + LATENCY, self._read, node, job)
        else:
            node.rule.finished(job)

    def _read(self, node: Node, job: Job) -> None:
        node.rule.finished(job)
        self._publish(node)

    def _survive(self, node: Node, started: float) -> None:
        if started in node.young:
            node.young.remove(started)
        node.rule.survived(started, self.now)
        self._publish(node)

    def _publish(self, node: Node) -> None:
        if (suspects := node.rule.suspects()) != node.suspects:
            self.suspected.subtract(node.suspects)
            self.suspected.update(suspects)
            node.suspects = suspects
        closed = node.rule.node.is_closed(self.now)
        if closed and not node.was_closed and not node.fault:
            self.counts["false closures"] += 1
        node.was_closed = closed
        if node.rule.is_clean:
            self.troubled.pop(node, None)
        else:
            self.troubled[node] = None

    def false_closures_per_1000_node_days(self) -> float:
        return 1000 * self.counts["false closures"] / (len(self.nodes) * self.end / DAY)

    def first_hour_losses(self, *, canary_sees: bool) -> list[int]:
        faults = [each for each in self.faults if each.losses and each.canary_sees == canary_sees]
        return sorted(sum(when < HOUR for when in fault.losses) for fault in faults)


def _spread(numbers: list[Any]) -> str:
    if not numbers:
        return "none"
    middle, high = statistics.median(numbers), sorted(numbers)[int(0.9 * len(numbers))]
    most, count = max(numbers), len(numbers)
    return f"median {middle:.0f}, 90th percentile {high:.0f}, most {most:.0f} ({count} faults)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--days", type=float, default=30)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    done = Simulation(args.nodes, args.days, args.seed, Limits()).run()
    for name, count in done.counts.items():
        print(f"{name}: {count}")
    print(f"false closures per 1,000 node-days: {done.false_closures_per_1000_node_days():.2f}")
    for sees in (True, False):
        losses = _spread(done.first_hour_losses(canary_sees=sees))
        print(f"lost in the first hour, canary {'sees it' if sees else 'is blind'}: {losses}")
    both = done.first_hour_losses(canary_sees=True) + done.first_hour_losses(canary_sees=False)
    print(f"lost in the first hour, all: {_spread(both)}")
    later = [sum(when >= HOUR for when in each.losses) / 5 for each in done.faults if each.losses]
    print(f"lost per later hour: {_spread(later)}")
    minutes = [each.recovery / 60 for each in done.faults if each.recovery is not None]
    print(f"minutes from repair to the next good job: {_spread(minutes)}")


if __name__ == "__main__":
    main()
