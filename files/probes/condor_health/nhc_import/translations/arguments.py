"""What translators take and give, and NHC's ways to spell arguments."""

from __future__ import annotations

import getopt
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field


class NoEquivalentError(Exception):
    """The line stays with NHC. The message says why."""


@dataclass(frozen=True)
class Native:
    name: str
    options: Mapping[str, object]
    # How it still differs from the line.
    note: str = ""


@dataclass(frozen=True)
class Call:
    arguments: list[str]
    # For each variable, the earlier commands that set it.
    variables: Mapping[str, list[str]] = field(default_factory=dict)

    def positional(self, least: int, most: int) -> list[str]:
        """Always `most` of them, as NHC takes a missing argument for an empty one."""
        if not least <= len(self.arguments) <= most:
            raise NoEquivalentError("it has an unexpected number of arguments")
        return self.arguments + [""] * (most - len(self.arguments))

    def flags(self, known: str, acting: str = "") -> tuple[list[tuple[str, str]], list[str]]:
        """Both are getopt strings: the flags that translate, and those that change the node."""
        try:
            flags, rest = getopt.getopt(self.arguments, known + acting)
        except getopt.GetoptError as error:
            raise NoEquivalentError(f"no native check has its option -{error.opt}") from None
        for flag, _ in flags:
            if flag[1] in acting:
                raise NoEquivalentError(f"its option {flag} acts on the node")
        return [(flag[1], value) for flag, value in flags], rest

    def require_unset(self, *names: str) -> None:
        for name in self.variables.keys() & names:
            raise NoEquivalentError(f"it depends on {name}, which an earlier line sets")


Translator = Callable[[Call], Iterable[Native]]


def whole(text: str) -> int:
    # To the shell, a leading zero means octal.
    if not re.fullmatch(r"0|[1-9][0-9]{0,17}", text):
        raise NoEquivalentError(f"{text!r:.40} is not a plain whole number")
    return int(text)


def kibibytes(text: str) -> int:
    """With no unit, and even with a lone `b`, NHC counts in KiB."""
    digits, unit = _split_unit(re.sub(r"[bB]$", "", text))
    return whole(digits) << 10 * max(0, unit - 1)


def count(text: str) -> int:
    digits, unit = _split_unit(text)
    return whole(digits + "000" * unit)


def size(kib: int) -> str:
    """In the largest unit that loses nothing."""
    for unit in "KMG":
        if kib % 1024 or not kib:
            return f"{kib}{unit}"
        kib //= 1024
    return f"{kib}T"


def exact_path(text: str) -> str:
    """NHC compares mount points as text, so `/tmp/` is not `/tmp`."""
    if not re.fullmatch(r"/(?!/)\S*", text) or posixpath.normpath(text) != text:
        raise NoEquivalentError(f"{text!r:.80} is not a plain absolute path")
    return text


def label(path: str) -> str:
    return path.strip("/") or "root"


def _split_unit(text: str) -> tuple[str, int]:
    unit = "kmgtpe".find(text[-1:].lower() or "?") + 1
    return text[:-1] if unit else text, unit
