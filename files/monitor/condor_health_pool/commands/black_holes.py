"""Nodes where jobs fail that succeed elsewhere, with the evidence and the jobs lost."""

from __future__ import annotations

import argparse
from typing import Any

from ..history import sources
from ..history.suspects import find_suspects
from ..history.table import Table
from ..outputs.coverage import report_coverage
from ..outputs.output import Column, add_format_options, emit, moment, note, plural
from ._arguments import add_history_options

_NODES = (
    Column("node"),
    Column("confidence"),
    Column("first", show=moment),
    Column("last", show=moment),
    Column("jobs"),
    Column("failed"),
    Column("elsewhere_percent", "ELSEWHERE %"),
    Column("users", show=lambda users: str(len(users))),
    Column("same_cluster"),
    Column("recovered"),
    Column("lost"),
)
_JOBS = tuple(map(Column, ("node", "schedd", "job", "user", "state")))


def configure(parser: argparse.ArgumentParser) -> None:
    add_history_options(parser)
    parser.add_argument("--all", action="store_true", help="name nodes on low confidence too")
    parser.add_argument("--jobs", action="store_true", help="list the lost jobs, one a row")
    add_format_options(parser)


def run(args: argparse.Namespace) -> int:
    history = sources.History(args)
    suspects = find_suspects(Table(history))
    named = [each for each in suspects if args.all or each["confidence"] != "low"]
    if args.format == "table" and not named:
        print("No black hole found.")
    elif args.jobs and args.format != "json":
        emit(args.format, {}, _JOBS, _job_rows(named))
    else:
        emit(args.format, {**history.document(), "black_holes": named}, _NODES, named)
    if hidden := len(suspects) - len(named):
        note(f"--all adds {plural(hidden, 'node')} where one user's jobs may just be broken.")
    return report_coverage(history)


def _job_rows(suspects: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {**group, "node": suspect["node"], "job": job}
        for suspect in suspects
        for group in suspect["lost_jobs"]
        if group["state"] != "recovered"
        for job in group["jobs"]
    ]
