from __future__ import annotations

import time
from dataclasses import fields
from typing import TYPE_CHECKING, ClassVar

from ... import values
from ...check import Check
from ...options import ConfigError, Option, optional
from ...result import Result, ok, unknown
from ...system.programs import find_program
from .limits import Limits

if TYPE_CHECKING:
    from .live import Live


class BlackHole(Check):
    """Jobs do not all fail within seconds here.

    After a streak of fast failures, a canary runs, and the node closes if that fails too.
    Otherwise only the failing group of jobs is turned away, as a warning, until several users'
    jobs have failed in turn. Everything reopens on probation. See [Black holes](black-holes.md).
    """

    history = optional(values.absolute_path, "HTCondor's `STARTD_HISTORY`. The role fills it in.")
    execute = optional(values.absolute_path, "HTCondor's `EXECUTE`. The role fills it in.")
    wrapper = optional(values.absolute_path, "HTCondor's `USER_JOB_WRAPPER`. The role fills it in.")
    canary = optional(
        values.list_of(values.text),
        "A site command, with its arguments, that exits 0 within 5 s on a node that can run jobs.",
    )
    quick = Option(values.period, "A job that fails within this time is evidence.", Limits.quick)
    streak = Option(values.count, "Fast failures in a row that raise suspicion.", Limits.streak)
    users = Option(values.count, "Users whose jobs must fail to close the node.", Limits.users)
    back_off = Option(
        values.period,
        "How long a group is first turned away. A first closure lasts twice that; repeats double.",
        Limits.back_off,
    )
    max_back_off = Option(values.period, "The longest of either.", Limits.max_back_off)
    brake_wait = Option(
        values.duration, "Time for other nodes to report, before closing.", Limits.brake_wait
    )
    brake_percent = Option(
        values.percent,
        "A user whose jobs fail on more than this share of the other nodes closes no node.",
        Limits.brake_percent,
    )

    # A black hole eats several jobs a second. Probation takes the place of `clear_after`.
    defaults: ClassVar = {"interval": 0.5, "clear_after": 0}
    judges_text = True

    _live: Live | None = None
    _result = ok()

    def validate(self) -> None:
        if self.users < 2:
            raise ConfigError("users: must be 2 or more, so that no single user closes a node")
        if not 2 <= self.streak <= 1000:
            raise ConfigError("streak: must be from 2 to 1000")
        if self.max_back_off < self.back_off:
            raise ConfigError("max_back_off is shorter than back_off")

    def preflight(self) -> None:
        if self.canary and not find_program(self.canary[0]):
            raise ConfigError(f"canary: {self.canary[0]} is not a program on this node")

    @classmethod
    def detect(cls) -> dict[str, dict[str, object]]:
        return {"black_hole": {}}

    def collect(self) -> Result:
        if not self.history:
            return unknown("no_history", "no job history to follow: set STARTD_HISTORY in HTCondor")
        self._live = self._live or self._start(self.history)
        if result := self._live.step(time.time()):
            self._result, self.memory = result, self._live.memory()
        return self._result

    def judge(self, result: Result, /) -> Result:
        return result

    def explain(self, saved: str) -> Result:
        from .replay import replay  # noqa: PLC0415

        return replay(saved, self._limits())

    def _limits(self) -> Limits:
        return Limits(**{field.name: getattr(self, field.name) for field in fields(Limits)})

    def _start(self, history: str) -> Live:
        # The root supervisor imports this file, and needs none of these.
        from .canary import Canary  # noqa: PLC0415
        from .live import Live  # noqa: PLC0415
        from .sandboxes import Sandboxes  # noqa: PLC0415

        canary = Canary(self.execute, self.wrapper, self.canary or ())
        live = Live(history, self._limits(), canary, Sandboxes(self.execute, self.quick))
        live.restore(self.memory)
        return live
