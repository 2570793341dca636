"""Everything that the service does to the node beyond closing it."""

from __future__ import annotations

from collections.abc import Mapping

from ..check import Check
from ..settings import Settings
from ..verdict import Verdict
from .ad import ActionState
from .debounce import Debouncer
from .errands import Errands
from .escalation import Escalation
from .gpus import OfflineGpus
from .live_ledger import LiveLedger
from .poweroff import Poweroff
from .shutdown import Shutdown


class Actions:
    def __init__(
        self, settings: Settings, checks: Mapping[str, Check], errands: Errands, ledger: LiveLedger
    ) -> None:
        self._escalation = Escalation(settings, checks, errands, ledger)
        self._shutdown = Shutdown(settings, errands)
        self._poweroff = Poweroff(settings, checks, errands, ledger)
        self._gpus = OfflineGpus(settings, errands)

    def update(
        self,
        verdict: Verdict,
        debouncers: Mapping[str, Debouncer],
        now: float,
        *,
        startd_is_up: bool,
    ) -> ActionState:
        asked = {hold.action for hold in verdict.holds}
        self._escalation.update(verdict, debouncers, now)
        self._shutdown.update(now, wanted="shutdown" in asked, startd_is_up=startd_is_up)
        self._poweroff.update(verdict, debouncers, now)
        self._gpus.update(verdict.offline_gpus, now)
        evicting = self._escalation.evicting
        under_way = {
            "poweroff": self._poweroff.under_way,
            "shutdown": "shutdown" in asked,
            "evict": "evict" in asked or bool(evicting),
        }
        notes = filter(None, [self._poweroff.note, self._shutdown.note, *self._escalation.notes])
        return ActionState(next(filter(under_way.get, under_way), ""), "; ".join(notes), evicting)
