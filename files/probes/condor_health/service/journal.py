"""Lines for the journal, on standard error."""

from __future__ import annotations

import os
from contextlib import suppress

from ..classad import one_line

DESCRIPTOR = 2
_UNDER_SYSTEMD = "JOURNAL_STREAM" in os.environ


def never_block() -> None:
    """A journald that hangs on a dying disk must cost log lines, not the heartbeat."""
    if _UNDER_SYSTEMD:
        os.set_blocking(DESCRIPTOR, False)


def error(message: str) -> None:
    _write(3, message)


def warning(message: str) -> None:
    _write(4, message)


def notice(message: str) -> None:
    _write(5, message)


def _write(priority: int, message: str) -> None:
    prefix = f"<{priority}>" if _UNDER_SYSTEMD else ""
    with suppress(OSError):
        os.write(DESCRIPTOR, f"{prefix}{one_line(message, 2000)}\n".encode())
