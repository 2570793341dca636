"""Powers the node off for a lasting fault of a local device, with or without a root disk."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Mapping

from ..check import Check
from ..ledger import POWEROFF, PROBE, Hold
from ..settings import Settings
from ..verdict import Standing, Verdict
from . import journal, system
from .debounce import Debouncer
from .errands import Errands, call
from .latch import is_device_fault
from .live_ledger import LiveLedger
from .shutdown import ANNOUNCEMENT

# For jobs to go back to the queue and for the good disks to be flushed. Both may hang.
WINDING_UP = 10.0


class Poweroff:
    def __init__(
        self, settings: Settings, checks: Mapping[str, Check], errands: Errands, ledger: LiveLedger
    ) -> None:
        self.note = ""
        self._settings = settings
        self._errands = errands
        self._ledger = ledger
        self._names = [name for name, check in checks.items() if check.on_fail == "poweroff"]
        self._failing_since: dict[str, float] = {}
        self._wind_up_at = self._cut_at = math.inf

    @property
    def under_way(self) -> bool:
        return self._cut_at != math.inf

    def update(self, verdict: Verdict, debouncers: Mapping[str, Debouncer], now: float) -> None:
        if self.under_way:
            self._proceed(verdict, now)
            return
        # A node that was switched on again to be repaired is latched, and must stay on.
        latched = self._ledger.ledger.hold_from(POWEROFF) is not None
        self._failing_since = {
            name: self._failing_since.get(name, now)
            for name in self._names
            if is_device_fault(verdict.checks[name]) and debouncers[name].certain and not latched
        }
        note = ""
        for name, since in self._failing_since.items():
            if now - since >= self._settings.poweroff_after:
                self._begin(verdict.checks[name], now)
                return
            note = f"poweroff for {name} follows if it lasts {self._settings.poweroff_after:g} s"
        self._announce(note)

    def _announce(self, note: str) -> None:
        if note and note != self.note:
            journal.error(note)
        self.note = note

    def _begin(self, standing: Standing, now: float) -> None:
        self._announce(f"powering off for {standing.name}: {standing.reason}")
        reason = f"powered off ({standing.reason}): repair it, then run condor-health release"
        hold = Hold(POWEROFF, reason, PROBE, int(time.time()), check=standing.name)
        self._ledger.edit(lambda ledger: ledger.add_hold(hold))
        self._wind_up_at = now + ANNOUNCEMENT
        self._cut_at = self._wind_up_at + WINDING_UP

    def _proceed(self, verdict: Verdict, now: float) -> None:
        can_call_off = self._wind_up_at != math.inf
        if can_call_off and not any(hold.source == POWEROFF for hold in verdict.holds):
            journal.notice("the poweroff is called off")
            self._failing_since, self._wind_up_at, self._cut_at = {}, math.inf, math.inf
        elif now >= self._wind_up_at:
            self._wind_up_at = math.inf
            self._errands.start("stop HTCondor", lambda: call(["condor_off", "-fast", "-master"]))
            self._errands.start("flush the disks", _flush_disks)
        elif now >= self._cut_at:
            self._cut_at = math.inf
            journal.error(f"cannot power off ({system.power_off()}); the node stays latched")


def _flush_disks() -> int:
    os.sync()
    return 0
