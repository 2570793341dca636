"""Each node's share of the work."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from condor_health.common.job_endings import Ending

from .runs import Run


def summarise(runs: Iterable[Run]) -> list[dict[str, Any]]:
    """One row for each node, the highest failure rate first."""
    counts: Counter[tuple[str, Ending]] = Counter()
    seconds: Counter[str] = Counter()
    for run in runs:
        counts[run.node, run.outcome] += 1
        seconds[run.node] += 0 if run.outcome is Ending.STOPPED else run.ended - run.started
    rows: list[dict[str, Any]] = []
    for node, total in seconds.items():
        jobs = sum(counts[node, outcome] for outcome in Ending if outcome is not Ending.STOPPED)
        failed = jobs - counts[node, Ending.SUCCEEDED]
        rows.append(
            {
                "node": node,
                "jobs": jobs,
                "failed": failed,
                "failure_percent": round(100 * failed / jobs, 1) if jobs else None,
                "mean_seconds": round(total / jobs, 1) if jobs else None,
                "stopped": counts[node, Ending.STOPPED],
            }
        )
    return sorted(rows, key=lambda row: (-(row["failure_percent"] or 0), row["node"]))
