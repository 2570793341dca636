"""Types for command-line options."""

from __future__ import annotations

import argparse
import re

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = r"(\d{1,9}(?:\.\d{1,9})?)([smhdw]|$)"
_TEN_YEARS = 3650 * 86400


def duration(text: str) -> float:
    """Seconds, from 30, 10m or 1h30m."""
    word = text.strip().lower()
    if re.fullmatch(f"(?:{_PART})+", word):
        seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_PART, word))
        if 0 < seconds <= _TEN_YEARS:
            return seconds
    raise argparse.ArgumentTypeError(f"{text!r:.80} is not a time such as 30, 10m or 1h30m")


def count(text: str) -> int:
    if not re.fullmatch(r"\d{1,9}", text.strip()):
        raise argparse.ArgumentTypeError(f"{text!r:.80} is not a whole number")
    return int(text)
