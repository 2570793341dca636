"""One attempt to run a job on one node, from a record of epoch or plain history."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from ..ads import Ad, number, text

ATTRIBUTES = (
    *("GlobalJobId", "ClusterId", "ProcId", "Owner", "RemoteHost", "LastRemoteHost", "JobStatus"),
    *("EpochWriteDate", "CompletionDate", "EnteredCurrentStatus", "RemoteWallClockTime"),
    *("JobCurrentStartDate", "JobCurrentStartExecutingDate", "LastVacateTime"),
    *("ExitCode", "ExitBySignal", "JobSuccessExitCode", "HoldReasonCode", "VacateReasonCode"),
)
# HTCondor's codes for a process, a transfer, a hook, an account or a container that failed.
_HOLDS = frozenset({6, 7, 8, 12, 13, 19, 23, 35, 45})
# And for a starter that failed. A claim that the node refused is not among them.
_REQUEUES = frozenset({1002, 1003, 1007, 1021, 1024})
_STARTER_GONE = 1008
_REMOVED = 3
_LARGEST = 2**32


class Outcome(IntEnum):
    SUCCEEDED = 0
    FAILED = 1
    HELD = 2
    REQUEUED = 3
    # Removed, evicted, refused, or held by policy: neither good nor bad.
    STOPPED = 4


class Run(NamedTuple):
    schedd: str
    cluster: int
    proc: int
    user: str
    node: str
    started: int
    ended: int
    outcome: Outcome


def run_of(ad: Ad) -> Run | None:
    """None for a job that never reached a node, and for the records of file transfers."""
    host = text(ad, "RemoteHost") or text(ad, "LastRemoteHost")
    ended = (
        _whole(ad, "EpochWriteDate")
        or _whole(ad, "CompletionDate")
        or _whole(ad, "EnteredCurrentStatus")
    )
    if not host or not ended or "JobStatus" not in ad:
        return None
    started = _whole(ad, "JobCurrentStartDate") or max(0, ended - _whole(ad, "RemoteWallClockTime"))
    return Run(
        text(ad, "GlobalJobId").partition("#")[0],
        _whole(ad, "ClusterId"),
        _whole(ad, "ProcId"),
        text(ad, "Owner"),
        host.rpartition("@")[2].lower(),
        min(started, ended),
        ended,
        _outcome(ad, started),
    )


def _outcome(ad: Ad, started: int) -> Outcome:
    if ad["JobStatus"] == _REMOVED:
        return Outcome.STOPPED
    # A completed job in plain history may still carry the codes of an earlier attempt.
    if "EpochWriteDate" in ad and (interrupted := _interruption(ad, started)) is not None:
        return interrupted
    if ad.get("ExitBySignal") is True:
        return Outcome.FAILED
    code = number(ad, "ExitCode")
    if code is None:
        return Outcome.STOPPED
    return Outcome.SUCCEEDED if code == ad.get("JobSuccessExitCode", 0) else Outcome.FAILED


def _interruption(ad: Ad, started: int) -> Outcome | None:
    code = number(ad, "HoldReasonCode") or number(ad, "VacateReasonCode")
    if code is None:
        return Outcome.STOPPED if _whole(ad, "LastVacateTime") > started else None
    if code in _HOLDS:
        return Outcome.HELD
    never_began = _whole(ad, "JobCurrentStartExecutingDate") < started
    if code in _REQUEUES or (code == _STARTER_GONE and never_began):
        return Outcome.REQUEUED
    return Outcome.STOPPED


def _whole(ad: Ad, name: str) -> int:
    """0 for what is missing or absurd: users can set most of their job's attributes."""
    value = ad.get(name)
    return int(value) if isinstance(value, (int, float)) and 0 <= value < _LARGEST else 0
