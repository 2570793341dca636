"""Suggests the valid name that an admin probably meant."""

from __future__ import annotations

from collections.abc import Iterable


def nearest(name: str, valid: Iterable[str]) -> str:
    """A clause to append to an error message."""
    import difflib  # noqa: PLC0415 - only errors need it, and the service stays small

    by_lower_case = {candidate.lower(): candidate for candidate in valid}
    matches = difflib.get_close_matches(name[:100].lower(), by_lower_case, n=1, cutoff=0)
    return f"; the nearest valid one is {by_lower_case[matches[0]]!r}" if matches else ""
