"""Tells the journal how one verdict differs from the last."""

from __future__ import annotations

from ..verdict import STARTING, Standing, Verdict
from . import journal


def log_changes(before: Verdict | None, after: Verdict) -> None:
    for name, standing in after.checks.items():
        _log_check(before.checks[name] if before else None, standing)
    earlier, current = _decisions(before) if before else [], _decisions(after)
    for text in earlier:
        if text not in current:
            journal.notice(f"ended: {text}")
    for text in current:
        if text not in earlier:
            journal.warning(text)
    if not before or _gate(before) != _gate(after):
        closing = after.having("close")
        if closing:
            journal.error(f"{_gate(after)}: {closing[0].reason}")
        else:
            journal.notice(_gate(after))


def _log_check(before: Standing | None, after: Standing) -> None:
    if after.result.code == STARTING or (before and _state(before) == _state(after)):
        return
    if after.status == "ok" and (
        not before or before.status == "ok" or before.result.code == STARTING
    ):
        return
    log = journal.notice if after.status == "ok" else journal.warning
    scope = f" [turns away only jobs where {after.jobs}]" if after.jobs else ""
    code = "" if after.result.code == after.status else f" ({after.result.code})"
    log(f"check {after.name}: {after.status}{code}: {after.result.message}{scope}")


def _state(standing: Standing) -> tuple[object, ...]:
    return standing.status, standing.result.code, standing.effect, standing.jobs


def _decisions(verdict: Verdict) -> list[str]:
    holds = [f"hold ({hold.action}): {hold.describe()}" for hold in verdict.holds]
    gate = [f"gate: {verdict.gate.reason}"] if verdict.gate else []
    return holds + [f"override: {override.describe()}" for override in verdict.overrides] + gate


def _gate(verdict: Verdict) -> str:
    if verdict.closed:
        return "node closed"
    return "node would be closed (observe mode)" if verdict.having("close") else "node open"
