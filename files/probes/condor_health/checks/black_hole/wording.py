"""Phrases that the rule's decisions and the check's messages share."""

from __future__ import annotations


def length(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def whose(user: str, executable: str | None) -> str:
    return f"{user}'s jobs" + (f" with {executable}" if executable else "")
