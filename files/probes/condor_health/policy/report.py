"""The verdict and its results as plain data, for `check`, `status` and `explain`."""

from __future__ import annotations

from typing import Any

from ..result import Result

Report = dict[str, Any]


def describe_result(result: Result) -> dict[str, Any]:
    entry = {"status": result.status, "code": result.code, "message": result.message}
    details = {key: result.to_json()[key] for key in ("attributes", "jobs", "gpus", "steps")}
    return {**entry, **{key: value for key, value in details.items() if value}}


def report_of_one(name: str, result: Result) -> Report:
    reason = "" if result.status == "ok" else result.message
    return {"status": result.status, "reason": reason, "checks": {name: describe_result(result)}}
