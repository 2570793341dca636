"""Show what the running probe says now, and why. Exits 0 ok, 1 warn, 2 fail, 3 unknown."""

from __future__ import annotations

import argparse
import json
import os
import time

from ..condor.in_force import with_live_slots
from ..config import load_settings
from ..ledger_store import LedgerStore
from ..report import STATUS_FILE, STATUS_VERSION, Report, add_json_flag, print_report
from ..settings import Settings
from ..verdict import decide

MAX_SILENCE = 8


def configure(parser: argparse.ArgumentParser) -> None:
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config)
    report = {"takes_jobs": None, "ungated": "", **current_report(settings)}
    if settings.is_installed_probe:
        report = with_live_slots(report)
    return print_report(report, as_json=args.json)


def current_report(settings: Settings) -> Report:
    path = settings.live_folder / STATUS_FILE
    try:
        report: Report = {**json.loads(path.read_text()), "beat": path.stat().st_mtime}
    except (OSError, ValueError):
        return _silent(settings, "is not running")
    if report.pop("version") != STATUS_VERSION:
        return _silent(settings, "is of another release, and needs a restart")
    if not _lives(report["pid"]):
        return _silent(settings, "is not running")
    silence = time.time() - report["beat"]
    return report if silence < MAX_SILENCE else _silent(settings, f"is silent for {silence:.0f} s")


def _lives(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _silent(settings: Settings, state: str) -> Report:
    held = decide({}, {}, LedgerStore(settings).read(), enforce=settings.mode == "enforce").report()
    reason = f"the health probe {state}: see systemctl status condor-health"
    return {**held, "status": "unknown", "reason": reason, "ready": False, "feeding": False}
