"""One attempt to run a job on one node, from a record of epoch or plain history."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from ..ads import Ad, number, text

ATTRIBUTES = (
    *("GlobalJobId", "ClusterId", "ProcId", "Owner", "RemoteHost", "LastRemoteHost", "JobStatus"),
    *("EpochWriteDate", "CompletionDate", "EnteredCurrentStatus", "RemoteWallClockTime"),
    *("JobCurrentStartDate", "JobCurrentStartExecutingDate", "LastVacateTime"),
    *("ExitCode", "ExitBySignal", "JobSuccessExitCode"),
    *("HoldReasonCode", "VacateReasonCode", "VacateReasonSubCode"),
)
# HTCondor's codes for a process, a transfer, a hook, an account or a container that failed.
_HOLDS = frozenset({6, 7, 8, 12, 13, 19, 23, 35, 45})
# With this subcode or a lower one, the schedd requeues the job that it would have held.
_REQUEUE_SUBCODE = -1000
# The codes for a starter that failed. A claim that the node refused (1006, and 1026 to 1036) is
# not among them: a node that says no loses no job.
_REQUEUES = frozenset({1002, 1003, 1007, 1020, 1021, 1024})
_STARTER_GONE = 1008
# A starter that is lost later than this many seconds into the job did start it.
_START_SECONDS = 60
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
        _outcome(ad, started, ended),
    )


def _outcome(ad: Ad, started: int, ended: int) -> Outcome:
    if ad["JobStatus"] == _REMOVED:
        return Outcome.STOPPED
    # A completed job in plain history may still carry the codes of an earlier attempt.
    if "EpochWriteDate" in ad and (interrupted := _interruption(ad, started, ended)) is not None:
        return interrupted
    if ad.get("ExitBySignal") is True:
        return Outcome.FAILED
    code = number(ad, "ExitCode")
    if code is None:
        return Outcome.STOPPED
    return Outcome.SUCCEEDED if code == ad.get("JobSuccessExitCode", 0) else Outcome.FAILED


def _interruption(ad: Ad, started: int, ended: int) -> Outcome | None:
    """The schedd clears the codes before each attempt, but not the dates or the exit code."""
    held = number(ad, "HoldReasonCode")
    code = held or number(ad, "VacateReasonCode")
    if code is None:
        return Outcome.STOPPED if _whole(ad, "LastVacateTime") > started else None
    if code in _HOLDS:
        requeued = not held and (number(ad, "VacateReasonSubCode") or 0) <= _REQUEUE_SUBCODE
        return Outcome.REQUEUED if requeued else Outcome.HELD
    # The starter announces the job before it tries to run it, and exits without a word if it
    # cannot. Only the time tells that from a lost connection.
    began = _whole(ad, "JobCurrentStartExecutingDate")
    failed_start = began < started or ended - began <= _START_SECONDS
    if code in _REQUEUES or (code == _STARTER_GONE and failed_start):
        return Outcome.REQUEUED
    return Outcome.STOPPED


def _whole(ad: Ad, name: str) -> int:
    """0 for what is missing or absurd: users can set most of their job's attributes."""
    value = ad.get(name)
    return int(value) if isinstance(value, (int, float)) and 0 <= value < _LARGEST else 0
