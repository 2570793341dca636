"""Jobs processed, failure rate and mean time to completion, for each node."""

from __future__ import annotations

import argparse

from ..history import sources
from ..history.summary import summarise
from ..output import Column, add_format_options, emit, span

_COLUMNS = (
    Column("node"),
    Column("jobs"),
    Column("failed"),
    Column("failure_percent", "FAILED %"),
    Column("mean_seconds", "MEAN TIME", span),
    Column("stopped"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    sources.add_options(parser)
    add_format_options(parser)


def run(args: argparse.Namespace) -> int:
    history = sources.History(args)
    rows = summarise(history)
    emit(args.format, {**history.document(), "nodes": rows}, _COLUMNS, rows)
    return history.report_coverage()
