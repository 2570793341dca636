"""Host masks: match strings for the name that `hostname` prints."""

from __future__ import annotations

from ..common.matching import MatchString


def selects(masks: list[MatchString], hostname: str) -> bool:
    """A mask that starts with ! takes hosts away from those that the others name."""
    named = [mask.matches(hostname) for mask in masks if not mask.negated]
    spared = all(mask.matches(hostname) for mask in masks if mask.negated)
    return bool(masks) and spared and (any(named) or not named)
