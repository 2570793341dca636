"""Jobs processed, failure rate and mean time to completion, for each node."""

from __future__ import annotations

import argparse

from ..history import sources
from ..history.summary import summarise
from ..outputs.coverage import report_coverage
from ..outputs.output import Column, add_format_options, emit, span
from ._arguments import add_history_options

_COLUMNS = (
    Column("node"),
    Column("jobs"),
    Column("failed"),
    Column("failure_percent", "FAILED %"),
    Column("mean_seconds", "MEAN TIME", span),
    Column("stopped"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    add_history_options(parser)
    add_format_options(parser)


def run(args: argparse.Namespace) -> int:
    history = sources.History(args)
    rows = summarise(history)
    emit(args.format, {**history.document(), "nodes": rows}, _COLUMNS, rows)
    return report_coverage(history)
