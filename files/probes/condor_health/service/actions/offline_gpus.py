"""Keeps the startd's offline GPUs in step with the verdict."""

from __future__ import annotations

import math
import time
from pathlib import Path

from ...condor.gpus import take_offline
from ...policy.ad import ActionState
from ...system import journal
from ...system.tools import NodeError
from ._action import Action, Situation, announce

ERRAND = "take GPUs offline"
# While a GPU is out, a new startd is noticed within this time. Until then GPU jobs are refused.
LOOK_AGAIN = 20.0
_IN_EFFECT, _RECONFIGURED, _FAILED = 0, 1, 2


class OfflineGpus(Action):
    def prepare(self) -> None:
        self._file = self._settings.live_folder / "gpus.conf"
        self._wanted: frozenset[str] = frozenset()
        # An earlier probe may have left GPUs offline.
        self._due = 0.0 if self._file.exists() else math.inf
        self._attempts = 0

    def update(self, situation: Situation) -> ActionState:
        gpus, now = situation.verdict.offline_gpus, situation.now
        idle = not self._errands.busy(ERRAND)
        if idle and gpus != self._wanted:
            self._wanted, self._due, self._attempts = gpus, now, 0
        if idle and now >= self._due:
            # One failure is usual while the startd starts, and after that one report is enough.
            quiet = self._attempts != 3
            self._errands.start(ERRAND, lambda: _apply(gpus, self._file, quiet), self._finished)
        return ActionState()

    def _finished(self, status: int) -> None:
        if status == _IN_EFFECT:
            self._attempts, pause = 0, LOOK_AGAIN if self._wanted else math.inf
        else:
            self._attempts += 1
            pause = min(LOOK_AGAIN, 2.0 ** min(self._attempts, 10))
        self._due = time.monotonic() + pause


def _apply(gpus: frozenset[str], file: Path, quiet: bool) -> int:
    """Runs in an errand."""
    try:
        ids = take_offline(gpus, file)
    except (NodeError, OSError, ValueError, KeyError) as error:
        if not quiet:
            journal.warning(f"cannot change which GPUs the startd has offline: {error}")
        return _FAILED
    if ids is None:
        return _IN_EFFECT
    names = ", ".join(ids) or "none"
    announce("ok", "offline_gpus", f"told the startd to have these GPUs offline: {names}")
    return _RECONFIGURED
