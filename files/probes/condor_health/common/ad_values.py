"""Values of an ad that has been turned into a dictionary."""

from __future__ import annotations

import math
from typing import Any

Ad = dict[str, Any]


def text(ad: Ad, name: str) -> str:
    """Users can put any type in their job's attributes; the wrong one counts as absent."""
    value = ad.get(name)
    return value if isinstance(value, str) else ""


def number(ad: Ad, name: str) -> float | None:
    value = ad.get(name)
    return value if isinstance(value, (int, float)) and math.isfinite(value) else None


def whole(ad: Ad, name: str, otherwise: int = 0) -> int:
    value = number(ad, name)
    return otherwise if value is None else int(value)
