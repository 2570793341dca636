"""The streak, the refusals and the closure of one node, or of one of its GPUs."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from .limits import HOPELESS_PERCENT, PROBATION, WINDOW, Limits, World
from .records import Job
from .wording import length, whose

# These bound the state, and the expression in the machine ad, whatever users submit.
_MAX_GROUPS = 24
_MAX_REFUSALS = 12
# Failures that make a pattern once another group has had a full streak.
_REPEAT = 2


@dataclass
class Failures:
    """One group's part in the streak."""

    user: str
    executable: str
    count: int = 0
    last: float = 0


@dataclass
class Refusal:
    """A group that is turned away until `until`, and on probation for a while after."""

    user: str
    # None stands for all of the user's jobs.
    executable: str | None
    until: float
    level: int
    # Its jobs fail everywhere, so they are let through.
    waived: bool = False

    def covers(self, user: str, executable: str) -> bool:
        return self.user == user and self.executable in (None, executable)


@dataclass
class Closure:
    """Closed until `until`, then on probation."""

    code: str
    reason: str
    since: float
    until: float
    level: int


@dataclass
class Scope:
    # "" for the node itself.
    gpu: str = ""
    streak: list[Failures] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    closure: Closure | None = None
    # When a group was last turned away, unless a job that started later has done well.
    doubted_at: float | None = None
    # When to ask the brake whether to close.
    ask_at: float | None = None
    # Why the brake last said no.
    braked: str = ""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Scope:
        parts = {
            "streak": [Failures(**group) for group in data["streak"]],
            "refusals": [Refusal(**refusal) for refusal in data["refusals"]],
            "closure": data["closure"] and Closure(**data["closure"]),
        }
        return cls(**{**data, **parts})

    @property
    def name(self) -> str:
        return f"GPU {self.gpu}" if self.gpu else "the node"

    @property
    def is_clean(self) -> bool:
        return not (self.streak or self.refusals or self.closure)

    def is_closed(self, now: float) -> bool:
        return self.closure is not None and now < self.closure.until

    def is_suspect(self, now: float) -> bool:
        """More than one user's jobs fail here, and nothing speaks for the node so far."""
        failing = {group.user for group in self.streak}
        refused = sum(each.user in failing for each in self.turned_away(now))
        return not self.braked and (self.ask_at is not None or refused > 1)

    def turned_away(self, now: float) -> list[Refusal]:
        return [each for each in self.refusals if now < each.until and not each.waived]

    def on_trial(self, now: float) -> list[Refusal]:
        """Groups that are back, though no job has done well here since they were turned away."""
        if self.doubted_at is None:
            return []
        return [each for each in self.refusals if now >= each.until and not each.waived]

    def failed(self, job: Job, limits: Limits, world: World) -> None:
        if self.is_closed(job.ended):
            return
        group = self._count(job, limits)
        if not any(job.ended < each.until for each in self._refusals_of(job)):
            self._consider_refusing(job, group, limits, world)
        if self.ask_at is None and self._enough(self._failures_by_user(), limits):
            # On probation, the other nodes have long had time to report.
            wait = limits.back_off if self.braked else 0 if self.closure else limits.brake_wait
            self.ask_at = job.ended + wait

    def did_well(self, started: float, now: float, world: World, job: Job | None = None) -> None:
        """A job succeeded, or has run for too long to be a fast failure."""
        self.streak, self.ask_at, self.braked = [], None, ""
        # A job from before the trouble says nothing about the jobs that start now.
        if self.closure and started > self.closure.since:
            world.note(now, f"a job did well: {self.name} is cleared")
            self.closure, self.refusals = None, []
        if self.doubted_at is not None and started > self.doubted_at:
            self.doubted_at = None
        for refusal in self._refusals_of(job) if job else ():
            if started >= refusal.until:
                world.note(now, f"{whose(refusal.user, refusal.executable)} succeed again")
                self.refusals.remove(refusal)

    def advance(self, now: float, limits: Limits, world: World) -> None:
        self.streak = [group for group in self.streak if now - group.last < WINDOW]
        self.refusals = [each for each in self.refusals if now - each.until < WINDOW]
        # The clock may have been set back.
        latest = now + limits.max_back_off
        for refusal in self.refusals:
            refusal.until = min(refusal.until, latest)
        if self.closure:
            self.closure.since = min(self.closure.since, now)
            self.closure.until = min(self.closure.until, latest)
        if self.closure and now - self.closure.until >= PROBATION:
            world.note(self.closure.until + PROBATION, f"the probation of {self.name} has run out")
            self.closure = None
        if not self.refusals:
            self.doubted_at = None
        if self.ask_at is not None and now >= self.ask_at:
            self.ask_at = None
            self._consider_closing(now, limits, world)

    def close(self, now: float, code: str, reason: str, limits: Limits, world: World) -> None:
        level = self.closure.level + 1 if self.closure else 1
        pause = limits.pause(level)
        self.closure = Closure(code, reason, now, now + pause, level)
        self.streak, self.ask_at, self.braked = [], None, ""
        world.note(now, f"{reason}: {self.name} is closed for {length(pause)}")

    def _refusals_of(self, job: Job) -> list[Refusal]:
        return [each for each in self.refusals if each.covers(job.user, job.executable)]

    def _count(self, job: Job, limits: Limits) -> Failures:
        own = [group for group in self.streak if group.user == job.user]
        group = next((each for each in own if each.executable == job.executable), None)
        if group is None and len(own) > limits.streak:
            # One user's endless executables must not push the other users out.
            group = own[-1]
        if group is None:
            group = Failures(job.user, job.executable)
            self.streak = [*self.streak[1 - _MAX_GROUPS :], group]
        group.count += 1
        group.last = job.ended
        return group

    def _consider_refusing(self, job: Job, group: Failures, limits: Limits, world: World) -> None:
        earlier = [each for each in self.refusals if each.user == job.user]
        again = self._refusals_of(job)
        doubted = self.doubted_at is not None
        needed = _REPEAT if doubted else limits.streak
        if self.closure or (doubted and again):
            needed = 1
        unexplained = sum(
            each.count
            for each in self.streak
            if each.user == job.user
            and not any(refusal.covers(each.user, each.executable) for refusal in earlier)
        )
        if group.count >= needed:
            second = any(each.executable != job.executable for each in earlier)
            self._refuse(job, None if second else job.executable, limits, world)
        elif unexplained > limits.streak:
            self._refuse(job, None, limits, world)

    def _refuse(self, job: Job, executable: str | None, limits: Limits, world: World) -> None:
        now = job.ended
        level = max((each.level + 1 for each in self._refusals_of(job)), default=0)
        alone = not self.closure and len(self._failures_by_user()) < limits.users
        waived = level > 0 and alone and (world.share_suspecting(job.user) or 0) > HOPELESS_PERCENT
        pause = limits.pause(0 if waived else level)
        others = [each for each in self.refusals if each.user != job.user]
        refusal = Refusal(job.user, executable, now + pause, level, waived)
        self.refusals = [*others[1 - _MAX_REFUSALS :], refusal]
        group = whose(job.user, executable)
        if waived:
            world.note(now, f"{group} fail on most nodes, so they are let through")
        else:
            self.doubted_at = now
            world.note(now, f"{group} fail fast: {self.name} turns them away for {length(pause)}")

    def _failures_by_user(self) -> dict[str, int]:
        counts: Counter[str] = Counter()
        for group in self.streak:
            counts[group.user] += group.count
        return dict(counts)

    def _enough(self, failures: dict[str, int], limits: Limits) -> bool:
        """No number of failures makes up for too few users."""
        if self.closure:
            return len(failures) >= _REPEAT
        weight = sum(min(count, _REPEAT) for count in failures.values())
        return weight >= _REPEAT * limits.users and sum(failures.values()) >= 2 * limits.streak

    def _consider_closing(self, now: float, limits: Limits, world: World) -> None:
        failures = self._failures_by_user()
        for user in sorted(failures, key=failures.__getitem__, reverse=True):
            share = world.share_suspecting(user)
            if share is not None and share <= limits.brake_percent:
                continue
            del failures[user]
            if share is None:
                self.braked = "the collector cannot say whether they fail on other nodes too"
            elif not self._enough(failures, limits):
                self.braked = f"those of {user} fail on {share:.0f}% of the other nodes too"
            else:
                continue
            world.note(now, f"{self.name} stays open: several users' jobs fail, but {self.braked}")
            return
        if self._enough(failures, limits):
            users = ", ".join(sorted(failures)[:5]) + (" and more" if len(failures) > 5 else "")
            reason = f"{sum(failures.values())} jobs of {users} failed fast with no success between"
            self.close(now, "many_users", reason, limits, world)
