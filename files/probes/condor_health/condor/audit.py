"""Finds out whether the slots' live policy still carries the gate, and if not, what removed it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..common.gate import GATE, GATE_FILE, RELAY, is_gated
from ..common.slots import Slot, node_obstacle
from .config import words
from .startd import Snapshot, Startd

# The startd reads a cron job's attributes by the line, and cuts each at 64 KiB.
_LONGEST_POLICY = 30_000
_FAIL_OPEN = "NODE_HEALTH_FAIL_OPEN"


@dataclass(frozen=True)
class Audit:
    """The default is that of a startd which has not answered yet."""

    # The expression of the gate, and the slots' START by the config. Empty where not known.
    gate: str = ""
    start: str = ""
    fail_open: bool = False
    # When the present drain began, or 0, and its own START. That is empty while it is hidden.
    drain: int = 0
    drain_start: str = ""
    # The gate holds only for as long as the probe's ad supplies it.
    lost: bool = False
    # A code and a message, if something has taken the gate out.
    warning: tuple[str, ...] = ()
    # Why the verdict is not in force.
    ungated: str = ""
    # Another cron job publishes NODE_IS_HEALTHY.
    shared_flag: bool = False
    # Only its changes matter: the collector may not have heard of them.
    obstacle: str = ""


def take_audit(startd: Startd, earlier: Audit, *, feeding: bool) -> Audit:
    snapshot = startd.snapshot()
    macros = startd.macros(GATE, _FAIL_OPEN)
    gate, fail_open = (macros.get(name) for name in (GATE.upper(), _FAIL_OPEN))
    obstacle, _ = node_obstacle(snapshot.live)
    audit = Audit(
        gate=gate.value if gate else "",
        start=merged_start(snapshot.configured),
        fail_open=bool(fail_open and fail_open.value.lower() == "true"),
        shared_flag=bool(snapshot.jobs_setting("NODE_IS_HEALTHY")),
        obstacle=obstacle.cause if obstacle else "",
    )
    audit = _with_config_damage(_with_drain(audit, snapshot, earlier), snapshot, startd)
    return replace(audit, ungated=_why_ungated(audit, snapshot, startd, feeding=feeding))


def merged_start(slots: Iterable[Slot]) -> str:
    """One expression that gives each slot its own START. A dynamic slot has its parent's id."""
    ids = defaultdict(list)
    for slot in slots:
        ids[slot.start or "undefined"].append(str(slot.count("SlotID")))
    *others, merged = ids
    for start in others:
        merged = f"ifThenElse(member(MY.SlotID, {{{', '.join(ids[start])}}}), {start}, {merged})"
    return merged if len(merged) <= _LONGEST_POLICY and "\n" not in merged else ""


def _is_guarded(snapshot: Snapshot) -> bool:
    return RELAY in snapshot.cron and bool(snapshot.cron[RELAY].start)


def _with_drain(audit: Audit, snapshot: Snapshot, earlier: Audit) -> Audit:
    draining = [slot for slot in snapshot.live if slot.draining]
    if not draining:
        return audit
    began = draining[0].count("LastDrainStartTime")
    taking = [slot for slot in draining if slot.available]
    if not taking:
        return replace(audit, drain=began, drain_start="undefined")
    if _is_guarded(snapshot):
        start = earlier.drain_start if earlier.drain == began else ""
    else:
        start = merged_start(taking)
    audit = replace(audit, drain=began, drain_start=start)
    if is_gated(start) or is_gated(taking[0].source("Requirements")):
        return audit
    why = taking[0].text("DrainReason") or "with no reason given"
    message = f"a drain ({why}) has replaced START, so the probe supplies the gate until it ends"
    return replace(audit, lost=True, warning=("drain", message))


def _with_config_damage(audit: Audit, snapshot: Snapshot, startd: Startd) -> Audit:
    lost = audit.lost or not all(slot.gated and slot.has_gate for slot in snapshot.configured)
    for slot in snapshot.configured:
        if not is_gated(slot.start):
            names = [f"SLOT_TYPE_{slot.count('SlotTypeID')}_START", "START"]
            effect = "removes the health gate"
        elif not slot.has_gate:
            names, effect = ["STARTD_ATTRS"], f"drops {GATE}"
        else:
            continue
        message = (
            f"{_blame(startd, *names)} {effect}. The probe keeps its verdict in force meanwhile:"
            f" move the line to a file in config.d that sorts before {GATE_FILE}"
        )
        return replace(audit, lost=lost, warning=("config", message))
    return audit


def _why_ungated(audit: Audit, snapshot: Snapshot, startd: Startd, *, feeding: bool) -> str:
    slots = [slot for slot in snapshot.live if slot.available]
    exposed = [slot for slot in slots if not slot.gated]
    if not (exposed or (slots and audit.fail_open and not feeding)):
        return ""
    if not audit.gate:
        return f"HTCondor's config has no health gate ({GATE_FILE}): run the playbook"
    if not feeding:
        jobs = startd.macros("STARTD_CRON_JOBLIST").get("STARTD_CRON_JOBLIST")
        if jobs and RELAY in words(jobs.value.upper()):
            return f"the startd is not reading the probe's feed: look for {RELAY} in the StartLog"
        return f"{_blame(startd, 'STARTD_CRON_JOBLIST')} drops {RELAY}: run the playbook"
    if rivals := snapshot.jobs_setting("Start"):
        return f"the STARTD_CRON job {rivals[0]} sets Start, which removes the health gate"
    if _is_guarded(snapshot) or not audit.start or (audit.drain and not audit.drain_start):
        return f"{exposed[0].name} has no health gate, and the probe cannot supply it"
    # The next ad supplies it.
    return ""


def _blame(startd: Startd, *names: str) -> str:
    """The file and line of the first that is defined."""
    macros = startd.macros(*names)
    found = next((macros[name] for name in names if name in macros), None)
    return f"{found.origin}: {found.name}" if found else f"an empty {names[-1]}"
