"""Names the nodes on which jobs fail that succeed elsewhere, and the jobs that they lost."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from condor_health.common.job_endings import Ending

from .surprise import Basis, Surprise
from .table import Table

CONFIDENCES = ("high", "medium", "low")
# A stretch is reported if independent failures would give one as bad, anywhere in the history,
# less often than this.
_CHANCE = 0.001
_WITNESS = 3


def find_suspects(table: Table) -> list[dict[str, Any]]:
    """The surest first."""
    if not table:
        return []
    surprise = Surprise(table)
    threshold = math.log(len(table) / _CHANCE)
    stretches = [
        [row for stretch in _bad_stretches(rows, surprise.score, threshold) for row in stretch]
        for rows in table.grouped(table.node)
    ]
    failed = {table.job(row) for rows in stretches for row in rows if table.outcome[row]}
    last_runs = {job: row for row in table.in_order if (job := table.job(row)) in failed}
    suspects = [_describe(rows, table, surprise, last_runs) for rows in stretches if rows]
    return sorted(
        suspects, key=lambda each: (CONFIDENCES.index(each["confidence"]), -each["failed"])
    )


def _bad_stretches(
    rows: Sequence[int], scores: Sequence[float], threshold: float
) -> Iterator[Sequence[int]]:
    """A cumulative sum finds a bad hour in a good week, which an average would hide."""
    total = peak = 0.0
    first = last = 0
    for place, row in enumerate(rows):
        total += scores[row]
        if total >= peak:
            peak, last = total, place
        elif total < max(0, peak - 2 * threshold):
            if peak > threshold:
                yield rows[first : last + 1]
            total, peak, first = 0, 0, place + 1
    if peak > threshold:
        yield rows[first : last + 1]


def _describe(
    rows: list[int], table: Table, surprise: Surprise, last_runs: dict[int, int]
) -> dict[str, Any]:
    failures = [row for row in rows if table.outcome[row]]
    lost = [row for row in failures if surprise.basis[row] != Basis.BROKEN]
    evidence = [row for row in lost if surprise.score[row]]
    same_cluster = sum(surprise.basis[row] == Basis.CLUSTER for row in lost)
    users = Counter(table.user[row] for row in evidence)
    jobs = _lost_jobs(lost, table, last_runs)
    recovered = sum(len(group["jobs"]) for group in jobs if group["state"] == "recovered")
    several_users = sum(users.values()) - max(users.values()) >= _WITNESS
    signs = several_users + (same_cluster >= _WITNESS) + (recovered >= _WITNESS)
    return {
        "node": table.nodes[table.node[rows[0]]],
        "confidence": CONFIDENCES[max(0, 2 - signs)],
        "first": table.started[failures[0]],
        "last": max(table.ended[row] for row in failures),
        "jobs": len(rows),
        "failed": len(failures),
        "elsewhere_percent": round(
            100 * sum(surprise.expected[row] for row in evidence) / len(evidence), 1
        ),
        "users": sorted({table.users[table.user[row]] for row in lost}),
        "same_cluster": same_cluster,
        "recovered": recovered,
        "lost": sum(len(group["jobs"]) for group in jobs) - recovered,
        "lost_jobs": jobs,
    }


def _lost_jobs(rows: list[int], table: Table, last_runs: dict[int, int]) -> list[dict[str, Any]]:
    """Grouped by schedd, user, and how each job's last run ended."""
    groups: dict[tuple[str, str, str], dict[str, None]] = defaultdict(dict)
    for row in rows:
        schedd, job = table.job_name(row)
        outcome = Ending(table.outcome[last_runs[table.job(row)]])
        state = "recovered" if outcome is Ending.SUCCEEDED else outcome.name.lower()
        groups[schedd, table.users[table.user[row]], state][job] = None
    return [
        {"schedd": schedd, "user": user, "state": state, "jobs": list(jobs)}
        for (schedd, user, state), jobs in sorted(groups.items())
    ]
