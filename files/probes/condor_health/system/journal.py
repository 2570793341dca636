"""The node's events, and the probe's own troubles, as lines for the journal on standard error."""

from __future__ import annotations

import os
from contextlib import suppress

from ..common.classad import one_line
from ..result import Event

DESCRIPTOR = 2
_UNDER_SYSTEMD = "JOURNAL_STREAM" in os.environ


def never_block() -> None:
    """A journald that hangs on a dying disk must cost log lines, not the heartbeat."""
    if _UNDER_SYSTEMD:
        os.set_blocking(DESCRIPTOR, False)


def record(event: Event) -> None:
    if event.kind == "check":
        code = "" if event.code == event.status else f" ({event.code})"
        log = notice if event.status == "ok" else warning
        log(f"check {event.check}: {event.status}{code}: {event.message}")
    else:
        {"ok": notice, "fail": error}.get(event.status, warning)(event.message)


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
