"""Writes values in the old ClassAd syntax that STARTD_CRON reads."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from .classad_syntax import KEYWORDS, check_syntax

MAX_TEXT = 1000
_LARGEST_INTEGER = 2**63 - 1


@dataclass(frozen=True)
class Source:
    """ClassAd source, put together from parts that were each checked as an Expression."""

    text: str


@dataclass(frozen=True)
class Expression(Source):
    """ClassAd source on one line. Building one proves that it cannot spill into its neighbours."""

    def __post_init__(self) -> None:
        check_syntax(self.text)


def one_line(text: str, limit: int = MAX_TEXT) -> str:
    """Printable text of bounded length: a newline would inject attributes or journal entries."""
    return printable(text[: limit - 3] + "..." if len(text) > limit else text)


def printable(text: str) -> str:
    """One line, with nothing that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else " " for character in text)


def quote(text: str) -> str:
    # Only \" is an escape, so a final backslash would swallow the closing quote.
    line = one_line(text)
    padding = " " if line.endswith("\\") else ""
    return '"' + line.replace('"', '\\"') + padding + '"'


def literal(value: object) -> str:
    """A string, number, boolean or Expression, or a list or record of them."""
    if isinstance(value, Source):
        return value.text
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(max(-_LARGEST_INTEGER, min(value, _LARGEST_INTEGER)))
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else "undefined"
    if isinstance(value, list):
        return "{" + ", ".join(map(literal, value)) + "}"
    if isinstance(value, Mapping):
        return "[" + "; ".join(f"{key} = {literal(item)}" for key, item in value.items()) + "]"
    return quote(str(value))


def is_attribute_name(name: str) -> bool:
    shaped = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,254}", name) is not None
    return shaped and name.lower() not in KEYWORDS


def name_part(text: str) -> str:
    """Text as the tail of an attribute name: /proj/radar gives proj_radar."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")


def render(attributes: Mapping[str, object]) -> str:
    """One line for each attribute."""
    return "".join(f"{name} = {literal(value)}\n" for name, value in attributes.items())
