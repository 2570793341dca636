"""The gate's names, and whether a START expression can be true while the gate is closed."""

from __future__ import annotations

import re
from functools import lru_cache

GATE = "NodeHealthGate"
# The STARTD_CRON job that passes the probe's ads on.
RELAY = "NODEHEALTH"
# HTCondor reads config.d in name order, and the gate must wrap what the site's files set.
GATE_FILE = "zz-condor-health.conf"

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[\w.]+|=\?=|=!=|\|\||&&|\S')
_GATE_NAMES = (GATE.lower(), f"my.{GATE.lower()}")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


# The slots of a pool have few expressions between them.
@lru_cache(maxsize=64)
def is_gated(start: str) -> bool:
    """Goes by the shape alone: `(x && MY.NodeHealthGate) || y` names the gate and avoids it."""
    tokens = _TOKEN.findall(start.lower())
    return _never_true(["undefined" if token in _GATE_NAMES else token for token in tokens])


def is_never_true(expression: str) -> bool:
    """By its shape alone, as in `(false) && x`."""
    return _never_true(_TOKEN.findall(expression.lower()))


def _never_true(tokens: list[str]) -> bool:
    # In `x ?: y` the first branch is empty, which counts as possibly true.
    if branches := _split(tokens, "?", ":")[1:]:
        return all(map(_never_true, branches))
    if len(parts := _split(tokens, "||")) > 1:
        return all(map(_never_true, parts))
    if len(parts := _split(tokens, "&&")) > 1:
        return any(map(_never_true, parts))
    if tokens[:1] == ["ifthenelse"] and _is_group(tokens[1:]):
        return all(map(_never_true, _split(tokens[2:-1], ",")[1:]))
    if _is_group(tokens):
        return _never_true(tokens[1:-1])
    if tokens[-2:] in (["=?=", "true"], ["is", "true"]):
        return _never_true(tokens[:-2])
    return tokens in (["false"], ["undefined"])


def _split(tokens: list[str], *separators: str) -> list[list[str]]:
    """At the separators that are in no brackets."""
    parts: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in _OPENERS) - (token in _CLOSERS)
        if depth == 0 and token in separators:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _is_group(tokens: list[str]) -> bool:
    """Whether one pair of parentheses holds them all."""
    return tokens[:1] == ["("] and _split(tokens, ")") == [tokens[:-1], []]
