"""Tells whether a START expression can be true while the gate is closed."""

from __future__ import annotations

import re

GATE = "NodeHealthGate"

_TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|[\w.]+|=\?=|=!=|\|\||&&|\S')
_NEVER_TRUE = ("false", "undefined", GATE.lower(), f"my.{GATE.lower()}")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")


def is_gated(start: str) -> bool:
    """Goes by the shape alone: `(x && MY.NodeHealthGate) || y` names the gate and avoids it."""
    return _gated(_TOKEN.findall(start.lower()))


def _gated(tokens: list[str]) -> bool:
    # In `x ?: y` the first branch is empty, which counts as not gated.
    if branches := _split(tokens, "?", ":")[1:]:
        return all(map(_gated, branches))
    if len(parts := _split(tokens, "||")) > 1:
        return all(map(_gated, parts))
    if len(parts := _split(tokens, "&&")) > 1:
        return any(map(_gated, parts))
    if tokens[:1] == ["ifthenelse"] and _is_group(tokens[1:]):
        return all(map(_gated, _split(tokens[2:-1], ",")[1:]))
    if _is_group(tokens):
        return _gated(tokens[1:-1])
    if tokens[-2:] in (["=?=", "true"], ["is", "true"]):
        return _gated(tokens[:-2])
    return len(tokens) == 1 and tokens[0] in _NEVER_TRUE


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
