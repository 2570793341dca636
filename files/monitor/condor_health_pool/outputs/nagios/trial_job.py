"""Submits a job, waits for it, and sees it gone: the one thing that this program changes."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

from condor_health.common.ad_values import Ad, text, whole

from ...errors import NoAnswer, PoolError
from ...query import children
from ...query.ads import bindings, plain
from ...query.pool import Pool, Schedd
from ...query.schedd_history import finished_jobs
from ..output import span
from .plugin import Outcome, State, at_most

T = TypeVar("T")
_IDLE, _REMOVED, _COMPLETED, _HELD = 1, 3, 4, 5
_ATTRIBUTES = ("JobStatus", "ExitCode", "HoldReason", "LastRemoteHost")
_POLL_INTERVAL = 1.0
_ABANDONED_AFTER = 60
_CLOCK_SKEW = 3600


def job(pool: Pool, args: argparse.Namespace) -> Outcome:
    """A test job is submitted, completes in time, and leaves the queue."""
    if os.geteuid() == 0:
        raise PoolError("HTCondor takes no job from root: run this check as another user")
    schedd = _choose(pool, args.name)

    def ask(question: Callable[[Any], T]) -> T:
        return children.call(f"schedd {schedd.name}", lambda: question(schedd.open()), pool.timeout)

    # Nagios ends a slow plugin with SIGTERM; the job must still be removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(State.UNKNOWN))
    start = time.monotonic()
    cluster = ask(lambda connection: _submit(connection, args.critical))
    ours = f"ClusterId == {cluster}"
    try:
        while True:
            ad = ask(lambda connection: _look(connection, ours))
            seconds = time.monotonic() - start
            if not _is_under_way(ad) or seconds > args.critical:
                break
            time.sleep(_POLL_INTERVAL)
    finally:
        ask(lambda connection: _remove(connection, ours))
    return judge(f"test job {cluster}.0", ad, seconds, args.warning, args.critical)


def judge(name: str, ad: Ad, seconds: float, warning: float | None, critical: float) -> Outcome:
    status, slot = whole(ad, "JobStatus"), text(ad, "LastRemoteHost")
    if status == _COMPLETED and ad.get("ExitCode") == 0:
        message = f"{name} completed on {slot} after {span(seconds)}"
        return at_most(message, "time", seconds, warning, critical)
    if status == _COMPLETED:
        how = f"exit code {ad['ExitCode']}" if "ExitCode" in ad else "a signal"
        fate = f"ended on {slot} with {how}"
    elif status == _HELD:
        fate = f"was held: {text(ad, 'HoldReason')}"
    elif _is_under_way(ad):
        fate = f"is still {'idle' if status == _IDLE else 'running'} after {span(seconds)}"
    elif ad:
        fate = "was removed before it completed"
    else:
        return Outcome(
            State.UNKNOWN, f"{name} left the queue, and the schedd kept no history of it"
        )
    return Outcome(State.CRITICAL, f"{name} {fate}")


def _choose(pool: Pool, name: str | None) -> Schedd:
    schedds = pool.schedds([name] if name else [])
    here = str(bindings().param.get("FULL_HOSTNAME", "")).lower()
    local = [each for each in schedds if each.name.rpartition("@")[2].lower() == here]
    if len(local or schedds) > 1:
        raise PoolError("the pool has several schedds: choose one with --name")
    return (local or schedds)[0]


def _is_under_way(ad: Ad) -> bool:
    return whole(ad, "JobStatus", _REMOVED) not in (_REMOVED, _COMPLETED, _HELD)


def _submit(connection: Any, patience: float) -> int:
    # Should this process be killed, the job clears itself away.
    abandoned = f"time() - QDate > {int(patience) + _ABANDONED_AFTER}"
    description = {
        "executable": "/bin/true",
        "transfer_executable": "false",
        "should_transfer_files": "YES",
        "transfer_output_files": '""',
        "initialdir": "/tmp",
        "request_memory": "64M",
        "request_disk": "1M",
        "batch_name": "condor-health-pool",
        "periodic_remove": abandoned,
    }
    return int(connection.submit(bindings().Submit(description), count=1).cluster())


def _look(connection: Any, ours: str) -> Ad:
    found = connection.query(ours, list(_ATTRIBUTES))
    if found:
        return plain(found[0], _ATTRIBUTES)
    # Keeping it in the queue to read its outcome would make it count as a removed job.
    ended = finished_jobs(connection, time.time() - _CLOCK_SKEW, ours, _ATTRIBUTES, 1)
    return ended[0] if ended else {}


def _remove(connection: Any, ours: str) -> None:
    if not connection.query(f"{ours} && JobStatus != {_COMPLETED}", ["JobStatus"]):
        return
    connection.act(bindings().JobAction.Remove, ours, "the monitoring check is over")
    if connection.query(
        f"{ours} && JobStatus != {_COMPLETED} && JobStatus != {_REMOVED}", ["JobStatus"]
    ):
        raise NoAnswer(f"the test job ({ours}) could not be removed")
