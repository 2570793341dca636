"""Print each slot's live policy as JSON, for the module node_health. It may change."""

from __future__ import annotations

import argparse
import json

from ..condor.config import Config
from ..condor.managed import ManagedStartd
from ..config.file import load_settings

_SHOWN = ("name", "start", "gated", "fresh", "available")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--permissions", action="store_true", help="try a write as nobody too")


def run(args: argparse.Namespace) -> int:
    startd = ManagedStartd(Config(), load_settings(args.config).condor_unit)
    startd.require_reachable()
    slots = startd.slots_if_running()
    shown = None if slots is None else [{key: getattr(s, key) for key in _SHOWN} for s in slots]
    tried = {"anyone_may_write": startd.anyone_may_write()} if slots and args.permissions else {}
    print(json.dumps({"slots": shown, **tried}))
    return 0
