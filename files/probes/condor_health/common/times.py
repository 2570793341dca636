"""Lengths of time as admins type them, and moments as they read them."""

from __future__ import annotations

import re
import time

_SECONDS = {
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86400.0),
    **dict.fromkeys(("w", "week", "weeks"), 604800.0),
    "ms": 0.001,
}
_TEN_YEARS = 3650 * 86400
_PART = r"(\d+(?:\.\d*)?|\.\d+)\s*([a-z]*)\s*"
_LONGEST = 40


def duration(text: str) -> float:
    """Seconds. Raises ValueError, also for 1h30, whose 30 could be either of two units."""
    word = text.strip().lower()
    parts = re.findall(_PART, word) if len(word) <= _LONGEST else []
    whole = "".join(amount + unit for amount, unit in parts) == "".join(word.split())
    units = [unit for _, unit in parts]
    if not parts or not whole or set(units) - set(_SECONDS) or ("" in units and len(parts) > 1):
        raise ValueError(f"{text!r:.80} is not a time such as 30, 10m or 1h30m")
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in parts)
    if seconds > _TEN_YEARS:
        raise ValueError(f"{text!r:.80} is not a time under ten years")
    return seconds


def period(text: str) -> float:
    seconds = duration(text)
    if seconds < 0.01:
        raise ValueError(f"{text!r:.80} is not a time of 0.01 s or more")
    return seconds


def clock_time(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S %Z", time.localtime(timestamp))
