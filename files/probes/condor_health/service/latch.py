"""A device fault that keeps coming back holds the node until someone has looked."""

from __future__ import annotations

import time

from ..config.settings import Settings
from ..policy.holds import LATCH, PROBE, Hold, Ledger
from ..policy.verdict import Standing, Verdict
from .live_ledger import LiveLedger

# Stands where a check's name would; the colon keeps the two apart.
CRASH = "node:crash"


def is_device_fault(standing: Standing) -> bool:
    result = standing.result
    closes = standing.effect == "close" and standing.enforced
    return closes and result.status == "fail" and result.nature == "device"


class Latch:
    def __init__(self, settings: Settings, ledger: LiveLedger, resumed: Verdict) -> None:
        self._settings = settings
        self._ledger = ledger
        # Each time that a check closes the node counts once, however its fault varies meanwhile.
        self._counted = {name for name, each in resumed.checks.items() if is_device_fault(each)}

    def update(self, verdict: Verdict) -> None:
        for name, standing in verdict.checks.items():
            if standing.effect != "close" and not standing.overridden:
                self._counted.discard(name)
            elif is_device_fault(standing) and name not in self._counted:
                self._counted.add(name)
                self._count(name, standing.reason)

    def note_boot(self, boot: str | None) -> None:
        """Call with the boot's id at the start, and with None at an orderly stop."""
        earlier = self._ledger.ledger.boot
        counting = self._settings.count_crashes and self._settings.mode == "enforce"
        if counting and boot and earlier not in (None, boot):
            self._count(CRASH, "the node crashed: look for a filesystem panic in its console log")
        marker = boot if counting else None
        if marker != earlier:
            self._ledger.edit(lambda ledger: setattr(ledger, "boot", marker))

    def _count(self, name: str, reason: str) -> None:
        now, limit = int(time.time()), self._settings.latch_count

        def record(ledger: Ledger) -> None:
            earlier = ledger.faults.get(name, [])
            recent = [at for at in earlier if now - at < self._settings.latch_window]
            times = ledger.faults[name] = [*recent, now][-limit:]
            if len(times) >= limit and not ledger.hold_from(LATCH):
                advice = "repair it, then run condor-health release"
                text = f"latched after {len(times)} device faults ({reason}): {advice}"
                ledger.add_hold(Hold(LATCH, text, PROBE, now, check=name))

        if limit:
            self._ledger.edit(record)
