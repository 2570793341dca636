"""The rule: a state machine that does no I/O and takes its time from its caller."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from .limits import Limits, World
from .records import Job, Outcome
from .scope import Scope

# The least time between two runs of the canary.
_CANARY_GAP = 5.0
_MAX_GPUS = 64


class Rule:
    def __init__(self, limits: Limits, world: World) -> None:
        self.limits = limits
        self.world = world
        self.node = Scope()
        # Only those with something against them.
        self.gpus: dict[str, Scope] = {}
        self._in_a_row = 0
        # Closures by the canary since a job last did well.
        self._relapses = 0
        self._canary_at = 0.0
        self._failed_start_at = 0.0

    @property
    def scopes(self) -> list[Scope]:
        return [self.node, *self.gpus.values()]

    @property
    def is_clean(self) -> bool:
        return self.node.is_clean and not self.gpus

    def suspects(self) -> list[str]:
        """The users whose jobs have lately been turned away: what other nodes' brakes look for."""
        return sorted({refusal.user for scope in self.scopes for refusal in scope.refusals})

    def finished(self, job: Job) -> None:
        self.advance(job.ended)
        if job.outcome is Outcome.SUCCEEDED:
            self._in_a_row = self._relapses = 0
            for scope in self.scopes:
                if not scope.gpu or scope.gpu in job.gpus:
                    scope.did_well(job.started, job.ended, self.world, job)
        elif job.outcome is Outcome.NOT_STARTED:
            # On older releases, jobs removed together during input transfer look just the same.
            if job.started >= self._failed_start_at or job.ended < self._failed_start_at:
                self._failed_start_at = job.ended
                self._failed(job)
        elif job.outcome is Outcome.FAILED:
            self._failed(job)

    def survived(self, started: float, now: float) -> None:
        """A job has run for longer than `quick`. History would tell of it only hours later."""
        self._in_a_row = self._relapses = 0
        self.node.did_well(started, now, self.world)

    def advance(self, now: float) -> None:
        if self.is_clean:
            return
        for scope in self.scopes:
            scope.advance(now, self.limits, self.world)
        self.gpus = {gpu: scope for gpu, scope in self.gpus.items() if not scope.is_clean}
        closure = self.node.closure
        if closure and closure.code == "canary" and now < closure.until:
            gap = min(_CANARY_GAP * 2 ** min(self._relapses, 6), self.limits.back_off)
            if self._canary(now, gap) == "":
                self.node.closure = None
                self.world.note(now, "the canary passes again: the node is open")

    def to_json(self) -> dict[str, Any]:
        return {
            "scopes": [asdict(scope) for scope in self.scopes],
            "in_a_row": self._in_a_row,
            "relapses": self._relapses,
            "failed_start_at": self._failed_start_at,
        }

    def restore(self, saved: dict[str, Any]) -> None:
        self.node, *gpus = map(Scope.from_json, saved["scopes"])
        self.gpus = {scope.gpu: scope for scope in gpus}
        self._in_a_row = saved["in_a_row"]
        self._relapses = saved["relapses"]
        self._failed_start_at = saved["failed_start_at"]

    def _failed(self, job: Job) -> None:
        now = job.ended
        if job.run_time > self.limits.quick or self.node.is_closed(now):
            return
        self._in_a_row += 1
        suspicious = self._in_a_row >= self.limits.streak or self.node.closure
        if suspicious and (fault := self._canary(now, _CANARY_GAP)):
            self.node.close(now, "canary", f"jobs fail fast, and {fault}", self.limits, self.world)
            self._relapses += 1
            # The users are not to blame.
            self.node.refusals, self.gpus = [], {}
            return
        for gpu in job.gpus:
            if gpu not in self.gpus and len(self.gpus) < _MAX_GPUS:
                self.gpus[gpu] = Scope(gpu)
        for scope in self.scopes:
            if scope.gpu in (job.gpus or ("",)):
                scope.failed(job, self.limits, self.world)
                scope.advance(now, self.limits, self.world)

    def _canary(self, now: float, gap: float) -> str | None:
        """None if it ran less than `gap` ago."""
        if abs(now - self._canary_at) < gap:
            return None
        self._canary_at = now
        return self.world.canary(now)
