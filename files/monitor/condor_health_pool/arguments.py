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


def positive(text: str) -> int:
    if not count(text):
        raise argparse.ArgumentTypeError("it must be 1 or more")
    return count(text)


def host_name(text: str) -> str:
    """A host, in lower case, from its name or the name of one of its slots."""
    name = text.strip().rpartition("@")[2].lower()
    if not re.fullmatch(r"[a-z0-9_.-]{1,253}", name):
        raise argparse.ArgumentTypeError(f"{text!r:.80} is not a host name")
    return name


def listen_address(text: str) -> tuple[str, int]:
    """HOST:PORT or [IPV6]:PORT. A port alone is on loopback."""
    match = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]:|([\w.-]+):)?(\d{1,5})", text.strip(), re.ASCII)
    if not match or not 0 < int(match[3]) < 65536:
        raise argparse.ArgumentTypeError(f"{text!r:.80} is not an address such as 127.0.0.1:19618")
    return match[1] or match[2] or "127.0.0.1", int(match[3])
