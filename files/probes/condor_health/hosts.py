"""Host masks: match strings for the name that `hostname` prints."""

from __future__ import annotations

import re

from . import values
from .matching import MatchString


def selects(masks: list[MatchString], hostname: str) -> bool:
    """A mask that starts with ! takes hosts away from those that the others name."""
    named = [mask.matches(hostname) for mask in masks if not mask.negated]
    spared = all(mask.matches(hostname) for mask in masks if mask.negated)
    return bool(masks) and spared and (any(named) or not named)


def host_mask(value: object) -> MatchString:
    """host mask"""
    if isinstance(value, dict):
        raise ValueError('YAML reads {...} as a mapping: put the range in quotes, "{n[01-20]}"')
    mask = MatchString(values.text(value).strip())
    pattern = mask.text.removeprefix("!")
    # Each of these would match no host, and so switch the check off without a word.
    if not re.fullmatch(r"/.*/|\{.*\}|[\w.*?\[\]!^:\\-]+", pattern):
        raise ValueError(
            f"{value!r:.80} is not one glob, /regex/ or {{range}}; use a list for more"
        )
    if re.fullmatch(r"[^/{].*\[\d{2,}-\d{2,}\].*", pattern):
        raise ValueError(f"{value!r:.80} is a glob; a range of numbers is written {{{pattern}}}")
    return mask
