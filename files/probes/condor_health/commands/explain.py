"""Judge a tool's saved output. Exits 0 ok, 1 warn, 2 fail, 3 unknown."""

from __future__ import annotations

import argparse

from ..checks import check_type
from ..options import ConfigError
from ..policy.report import report_of_one
from ..result import Finding, unknown
from ..system.inputs import read_limited
from ._output import add_json_flag, print_report

# Above the 20 MB at which the startd rotates its history.
MAX_BYTES = 32 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("type", metavar="TYPE", help="a check type, such as chassis")
    parser.add_argument("file", metavar="FILE", help="the saved output; - for standard input")
    parser.add_argument(
        "--set", metavar="KEY=VALUE", action="append", default=[], help="an option of the check"
    )
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    type_name = args.type.lower()
    kind = check_type(type_name)
    if not kind.judges_text:
        raise ConfigError(f"{type_name} looks at the live node and reads no saved output")
    check = kind(**_options(args.set))
    saved = read_limited("/dev/stdin" if args.file == "-" else args.file, MAX_BYTES)
    try:
        result = check.explain(saved)
    except Finding as finding:
        result = finding.result
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        result = unknown("unreadable", f"{args.file} is not what {type_name} reads: {error}")
    return print_report(report_of_one(type_name, result), as_json=args.json)


def _options(assignments: list[str]) -> dict[str, object]:
    """A key that is set several times becomes a list."""
    listed: dict[str, list[str]] = {}
    for assignment in assignments:
        key, _, value = assignment.partition("=")
        listed.setdefault(key, []).append(value)
    return {key: items if len(items) > 1 else items[0] for key, items in listed.items()}
