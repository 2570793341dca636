"""Single jobs, in the queue and in the schedds' history."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from condor_health.common.ad_values import Ad, number, text, whole

from ..query.ads import plain, quote
from ..query.pool import Pool
from ..query.schedd_history import finished_jobs
from . import queues
from .queues import Traits

Rows = list[dict[str, Any]]
# A schedd gives no more for one query, unless HISTORY_HELPER_MAX_HISTORY is raised.
HISTORY_LIMIT = 10_000
_HELD = 5
_ID = ("ClusterId", "ProcId")
_QUEUED = (*_ID, *queues.ATTRIBUTES, "Cmd", "EnteredCurrentStatus")
_FINISHED = (*_QUEUED, "ExitBySignal", "ExitCode", "ExitSignal", "RemoteWallClockTime")
_REMOVED = (
    *_ID,
    "HoldReason",
    "LastHoldReason",
    "LastJobStatus",
    "MemoryUsage",
    "Owner",
    "RemoveReason",
    "RequestMemory",
    "ResidentSetSize",
    "x509UserProxyVOName",
)


def on_node(attribute: str, node: str) -> str:
    """A constraint on a slot's name, such as slot1_2@node.example.org. The domain is optional."""
    slot = f'strcat("@", toLower({attribute}), ".")'
    host = node.lower().replace(".", "[.]")
    return f"regexp({quote(f'@{host}[.][^@]*$')}, {slot})"


def queued_jobs(
    pool: Pool, constraint: str, schedds: Sequence[str] = ()
) -> tuple[Rows, dict[str, str]]:
    answers, errors = pool.ask_schedds(partial(_query, constraint), schedds)
    rows = [
        _row(schedd, ad)
        for schedd in sorted(answers)
        for ad in sorted(answers[schedd], key=lambda ad: [whole(ad, name) for name in _ID])
    ]
    return rows, errors


def recent_jobs(pool: Pool, node: str, since: float, limit: int) -> tuple[Rows, dict[str, str]]:
    """The last jobs to end on the node, newest first."""
    constraint = on_node("LastRemoteHost", node)
    answers, errors = pool.ask_schedds(
        lambda schedd: finished_jobs(schedd, since, constraint, list(_FINISHED), limit)
    )
    rows = [
        {
            **_row(schedd, ad),
            "node": node,
            "outcome": _outcome(ad),
            "seconds": number(ad, "RemoteWallClockTime"),
        }
        for schedd, ads in answers.items()
        for ad in ads
    ]
    return sorted(rows, key=lambda row: -row["since"])[:limit], errors


def removed_jobs(
    pool: Pool, constraint: str, since: float, schedds: Sequence[str]
) -> tuple[Rows, dict[str, str]]:
    """Counts by user and VO."""
    removed = f"JobStatus == 3 && {constraint}"
    answers, errors = pool.ask_schedds(
        lambda schedd: finished_jobs(schedd, since, removed, list(_REMOVED), HISTORY_LIMIT), schedds
    )
    for name, ads in answers.items():
        if len(ads) >= HISTORY_LIMIT:
            errors[name] = f"only schedd {name}'s last {len(ads):,} were read: shorten --since"
    return count_removals(ad for ads in answers.values() for ad in ads), errors


def count_removals(ads: Iterable[Ad]) -> Rows:
    removed: Counter[tuple[str, str]] = Counter()
    over: Counter[tuple[str, str]] = Counter()
    for ad in ads:
        key = text(ad, "Owner"), text(ad, "x509UserProxyVOName")
        removed[key] += 1
        over[key] += removed_for_memory(ad)
    return [
        {"user": user, "vo": vo, "removed": removed[user, vo], "over_memory": over[user, vo]}
        for user, vo in sorted(removed, key=lambda key: (-removed[key], key))
    ]


def removed_for_memory(ad: Ad) -> bool:
    """Held for its memory and then removed, or removed by a policy while over its request."""
    reason = text(ad, "RemoveReason")
    if whole(ad, "LastJobStatus") == _HELD:
        reason = text(ad, "HoldReason") or text(ad, "LastHoldReason")
    elif reason.startswith(("via condor_rm", "Python-initiated")):
        return False
    # HTCondor's stock reason quotes the whole policy, whichever part of it fired.
    if "memory" in reason.lower() and "evaluated to" not in reason:
        return True
    used, requested = number(ad, "MemoryUsage"), number(ad, "RequestMemory")
    return used is not None and requested is not None and used > requested


def _query(constraint: str, schedd: Any) -> list[Ad]:
    return [plain(classad, _QUEUED) for classad in schedd.query(constraint, list(_QUEUED))]


def _row(schedd: str, ad: Ad) -> dict[str, Any]:
    return {
        "job": ".".join(str(whole(ad, name)) for name in _ID),
        **Traits.from_ad(ad)._replace(schedd=schedd)._asdict(),
        "since": whole(ad, "EnteredCurrentStatus"),
        "command": text(ad, "Cmd"),
    }


def _outcome(ad: Ad) -> str:
    if Traits.from_ad(ad).state == "removed":
        return "removed"
    if ad.get("ExitBySignal") is True:
        return f"signal {whole(ad, 'ExitSignal')}"
    return f"exit {whole(ad, 'ExitCode')}"
