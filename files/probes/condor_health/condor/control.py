"""Tells the local daemons what to do. Each command raises NodeError if it fails."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Literal

from ..common.classad import quote
from ..system.tools import NodeError, output
from .config import Config
from .startd import Startd


def refresh_ad(ungated: str) -> str:
    """What condor_update_machine_ad sets. It reaches the pool even when the feed does not."""
    return f"NodeHealthUngated = {quote(ungated) if ungated else 'undefined'}\n"


def push_ad(file: Path) -> None:
    """Has the startd take in its cron jobs' ads and the file's, and tell the collector."""
    # Until it is queried, an idle startd goes on using a Start that the ad no longer has.
    with suppress(NodeError):
        Startd(Config()).query("-constraint", "false")
    output("condor_update_machine_ad", str(file))


def stop(how: Literal["peaceful", "fast"]) -> None:
    output("condor_off", f"-{how}", "-master")
