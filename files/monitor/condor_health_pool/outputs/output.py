"""Tables for people, JSON and CSV for programs. Text from jobs and nodes stays text in each."""

from __future__ import annotations

import argparse
import csv
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from condor_health.common.classad import printable

from ..errors import PoolError

JSON_VERSION = 1
Row = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    """`key` names the value in a row, in JSON and in CSV; `title` and `show` are for tables."""

    key: str
    title: str = ""
    show: Callable[[Any], str] | None = None


def add_format_options(parser: argparse.ArgumentParser) -> None:
    """Sets `args.format` to table, json or csv."""
    group = parser.add_mutually_exclusive_group()
    for name in ("json", "csv"):
        group.add_argument(
            f"--{name}", dest="format", action="store_const", const=name, help=f"print {name}"
        )
    parser.set_defaults(format="table")


def emit(form: str, document: Row, columns: Sequence[Column], rows: Sequence[Row]) -> None:
    """Prints the document as JSON, or the rows as CSV or a table."""
    if form == "json":
        print_json(document)
    elif form == "csv":
        print_csv(columns, rows)
    else:
        print(table(columns, rows))


def note(message: str) -> None:
    """A caveat for the reader. It goes to stderr, so JSON and CSV stay parseable."""
    sys.stdout.flush()
    print(printable(message), file=sys.stderr)


def note_gaps(errors: Mapping[str, str]) -> int:
    """Names the daemons that an answer lacks, and gives the command's exit status."""
    for message in errors.values():
        note(f"condor-health-pool: incomplete: {message}")
    return 1 if errors else 0


def write_file(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, never part of either."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        raise PoolError(f"cannot write {path}: it is not a regular file")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("xb") as file:
            file.write(content)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise PoolError(f"cannot write {path}: {error.strerror}") from None


def print_json(document: Row) -> None:
    print(json.dumps({"version": JSON_VERSION, **document}, indent=2))


def print_csv(columns: Sequence[Column], rows: Iterable[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(column.key for column in columns)
    writer.writerows([_csv_cell(row.get(column.key)) for column in columns] for row in rows)


def table(columns: Sequence[Column], rows: Sequence[Row]) -> str:
    padded = []
    for column in columns:
        values = [row.get(column.key) for row in rows]
        cells = [column.title or column.key.replace("_", " ").upper()]
        cells += [_table_cell(value, column) for value in values]
        numeric = any(type(value) in (int, float) for value in values)
        width = max(map(len, cells))
        padded.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def span(seconds: float) -> str:
    """A length of time in its two largest units: 45s, 12m05s, 3h20m, 2d04h."""
    minutes, second = divmod(max(0, round(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    if days:
        return f"{days}d{hour:02}h"
    if hours:
        return f"{hour}h{minute:02}m"
    return f"{minute}m{second:02}s" if minute else f"{second}s"


def moment(timestamp: float) -> str:
    """Local time, to the minute."""
    try:
        return f"{datetime.fromtimestamp(timestamp):%Y-%m-%d %H:%M}"
    except (OverflowError, OSError, ValueError):
        return str(timestamp)


def _table_cell(value: object, column: Column) -> str:
    if value is None or value == "":
        return "-"
    if column.show:
        return printable(column.show(value))
    return f"{value:.1f}" if isinstance(value, float) else _text(value)


def _csv_cell(value: object) -> object:
    if value is None or type(value) in (int, float):
        return value
    text = _text(value)
    # A spreadsheet would run such a cell as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, (list, tuple)):
        return " ".join(map(_text, value))
    return printable(str(value))
