"""What `check`, `status` and `explain` print."""

from __future__ import annotations

import argparse
import json
import time
from typing import Any

from .classad import one_line
from .result import EXIT_CODES, Result

Report = dict[str, Any]
# Where, in its live folder, the service leaves its report.
STATUS_FILE = "status.json"
STATUS_VERSION = 1


def add_json_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def clock_time(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(timestamp))


def describe_result(result: Result) -> dict[str, Any]:
    entry = {"status": result.status, "code": result.code, "message": result.message}
    details = {key: result.to_json()[key] for key in ("attributes", "jobs", "gpus", "steps")}
    return {**entry, **{key: value for key, value in details.items() if value}}


def report_of_one(name: str, result: Result) -> Report:
    reason = "" if result.status == "ok" else result.message
    return {"status": result.status, "reason": reason, "checks": {name: describe_result(result)}}


def print_report(report: Report, *, as_json: bool) -> int:
    """Returns the exit code."""
    if as_json:
        print(json.dumps(report, indent=2))
    else:
        print("\n".join(one_line(line, 4000).rstrip() for line in _lines(report)))
    return EXIT_CODES[report["status"]]


def _lines(report: Report) -> list[str]:
    checks = report["checks"]
    lines = [step for entry in checks.values() for step in entry.get("steps", ())]
    lines.append(": ".join(filter(None, [report["status"].upper(), report["reason"]])))
    lines += report.get("notes", [])
    width = max(map(len, checks), default=0)
    for name, entry in checks.items():
        dated = "since" in entry and entry["status"] != "ok"
        since = f" (since {clock_time(entry['since'])})" if dated else ""
        lines.append(f"  {name:{width}}  {entry['status']:7}  {entry['message']}{since}")
    return lines
