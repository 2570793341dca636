"""Asks systemd, and waits."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TypeVar

from ..condor.tools import output

T = TypeVar("T")

_PAUSE = 0.3


def unit_properties(unit: str, *names: str) -> dict[str, str]:
    lines = output("systemctl", "show", f"--property={','.join(names)}", "--", unit).splitlines()
    return dict(line.split("=", 1) for line in lines)


def is_active(unit: str) -> bool:
    return unit_properties(unit, "ActiveState")["ActiveState"] in ("active", "reloading")


def poll(look: Callable[[], T], good: Callable[[T], object], seconds: float) -> T:
    """The first good answer, or the last one."""
    deadline = time.monotonic() + seconds
    while not good(answer := look()) and time.monotonic() < deadline:
        time.sleep(_PAUSE)
    return answer
