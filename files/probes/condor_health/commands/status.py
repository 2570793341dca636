"""Show what the running probe says now, and why. Exits 0 ok, 1 warn, 2 fail, 3 unknown."""

from __future__ import annotations

import argparse

from ..config.file import load_settings
from ..state.status import current_report, with_live_slots
from ._output import add_json_flag, print_report


def configure(parser: argparse.ArgumentParser) -> None:
    add_json_flag(parser)


def run(args: argparse.Namespace) -> int:
    settings = load_settings(args.config)
    report = {"takes_jobs": None, "ungated": "", **current_report(settings)}
    if settings.is_installed_probe:
        report = with_live_slots(report)
    return print_report(report, as_json=args.json)
