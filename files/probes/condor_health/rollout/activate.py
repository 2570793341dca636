"""Makes the running startd follow the config on disk."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from . import installed
from .condor_config import CondorConfig
from .errors import NodeError
from .gate import gate_path
from .gated import GATE
from .request import Request
from .startd import Slot, Startd
from .system import poll

# A check that hangs can keep the probe from being ready; that node is then rightly closed.
_READY_WAIT = 45
_STARTD_WAIT = 60
_RESCUE_WAIT = 5
_NO_ANSWER = "the startd does not answer, so nothing shows that it follows the new config"


def apply_gate(request: Request, *, changed: bool) -> dict[str, Any]:
    """Reconfigures HTCondor if the file changed, now or in a run that was interrupted."""
    condor = CondorConfig()
    startd = Startd(condor, request.variables.condor_unit)
    slots = startd.slots()
    if slots is None:
        return {"changed": False}
    wanted = {name: macro.value for name, macro in condor.look_up(GATE, "StartError").items()}

    def follows() -> bool:
        return all(startd.macro(name) == value for name, value in wanted.items())

    needed = changed or bool(slots and not (follows() and all(slot.gated for slot in slots)))
    if needed:
        poll(installed.report, lambda report: report["ready"], _READY_WAIT)
        startd.reconfigure()
        # A startd that is shutting down may never follow.
        poll(follows, bool, _STARTD_WAIT if any(slot.available for slot in slots) else 0)
    slots = poll(startd.slots, lambda found: found is None or _all_fed(found), _STARTD_WAIT)
    if slots and _starved(slots):
        raise NodeError(
            "the probe's verdicts do not reach the startd: see `systemctl status condor-health`,"
            " and look for NODEHEALTH in the StartLog"
        )
    return {"changed": needed, "notes": [_NO_ANSWER] if slots == [] else []}


def _all_fed(slots: list[Slot]) -> bool:
    return bool(slots) and all(slot.gated and slot.fresh for slot in slots if slot.available)


def _starved(slots: list[Slot]) -> bool:
    waiting = any(slot.configured and slot.available for slot in slots)
    return waiting and not any(slot.fresh for slot in slots)


def rescue(request: Request) -> dict[str, Any]:
    """After a failed run: lifts the gate if no verdict gets through to open it."""
    startd = Startd(CondorConfig(), request.variables.condor_unit)

    def fed() -> bool:
        return "pid" in installed.report() and not _starved(startd.slots() or [])

    if poll(fed, bool, _RESCUE_WAIT):
        return {"changed": False}
    result = lift_gate(request)
    note = "no verdict reached the startd, so the gate was removed: nothing guards this node now"
    return {**result, "notes": [note] if result["changed"] else []}


def lift_gate(request: Request) -> dict[str, Any]:
    """Takes the gate out of the config and the startd, so that the probe can go."""
    condor = CondorConfig()
    path = gate_path(condor)
    changed = os.path.exists(path)
    with condor.with_file(path, "") as future:
        future.raw()
    Path(path).unlink(missing_ok=True)
    startd = Startd(condor, request.variables.condor_unit)
    slots = startd.slots()
    if slots is None or not (changed or any(slot.configured for slot in slots)):
        return {"changed": changed}
    startd.reconfigure()
    if not _lifted(poll(startd.slots, _lifted, _STARTD_WAIT)):
        raise NodeError("the startd has not dropped the gate: see the StartLog")
    return {"changed": True}


def _lifted(slots: list[Slot] | None) -> bool:
    return slots != [] and not any(slot.configured and slot.available for slot in slots or [])
