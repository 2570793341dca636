"""The interface of every action."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import NamedTuple

from ...check import Check
from ...config.settings import Settings
from ...policy.ad import ActionState
from ...policy.debounce import Debouncer
from ...policy.verdict import Verdict
from ...result import Event, Status
from ...system import journal
from ..errands import Errands
from ..live_ledger import LiveLedger


class Situation(NamedTuple):
    verdict: Verdict
    debouncers: Mapping[str, Debouncer]
    # Monotonic.
    now: float
    # Turns false as a peaceful shutdown begins, since that ends cron jobs.
    startd_is_up: bool


class Action:
    def __init__(
        self, settings: Settings, checks: Mapping[str, Check], errands: Errands, ledger: LiveLedger
    ) -> None:
        self._settings, self._checks = settings, checks
        self._errands, self._ledger = errands, ledger
        self.prepare()

    def prepare(self) -> None:
        """Sets up the action's own state."""

    def update(self, situation: Situation) -> ActionState:
        """Called at least once a second. Whatever may block goes to an errand."""
        raise NotImplementedError


def announce(status: Status, action: str, message: str, check: str | None = None) -> None:
    journal.record(Event(time.time(), "action", status, action, message, check))
