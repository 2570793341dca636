"""Match strings as NHC spells them: a glob, a /regex/ or a {range}; a leading ! negates."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable

MAX_LENGTH = 16_000
_CLASSES = {
    "alnum": "A-Za-z0-9",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_MEMBERS = r"\]?(?:\[:[a-z]+:\]|(?!\[:[a-z]+:\])[^\]])*"
_GLOB_PART = re.compile(rf"\[(?:[!^]|(?![!^]))(?!\](?![^\]]*\])){_MEMBERS}\]|\*+|\\.|.", re.DOTALL)
_REGEX_PART = re.compile(rf"\\.|\[\^?{_MEMBERS}\]", re.DOTALL)
_REPEAT = re.compile(r"[*+{]")
_RANGE = re.compile(r"([\w.-]*)\[(\d{1,18})-(\d{1,18})\]([\w.-]*)", re.ASCII)


class MatchString:
    """Raises ValueError for a pattern that could never mean what its author meant."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise ValueError(f"a pattern is at most {MAX_LENGTH} characters long")
        self.text = text
        self.negated = text.startswith("!")
        try:
            self._test = _compile(text.removeprefix("!"))
        except (ValueError, re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"{text!r:.80} is not a valid pattern: {error}") from None

    def matches(self, subject: str) -> bool:
        return bool(self._test(subject)) != self.negated

    def holds_for(self, lines: Iterable[str]) -> bool:
        """Some line matches the pattern or, if that is negated, none does."""
        return any(map(self._test, lines)) != self.negated

    def __str__(self) -> str:
        return self.text


def may_backtrack(value: object) -> bool:
    """Whether an option holds a regex with a repeat, which some text can keep busy for hours."""
    if isinstance(value, list):
        return any(map(may_backtrack, value))
    if isinstance(value, MatchString):
        return _is_regex(value.text.removeprefix("!")) and _REPEAT.search(value.text) is not None
    return isinstance(value, re.Pattern) and _REPEAT.search(value.pattern) is not None


def unmet(patterns: Iterable[MatchString], text: str, *, trim: bool = True) -> str:
    """What the lines of a text lack or should not have, as the end of a sentence; or nothing."""
    lines = text.removesuffix("\n").split("\n") if text else []
    if trim:
        lines = [line.strip(" \t\r") for line in lines]
    for pattern in patterns:
        if not pattern.holds_for(lines):
            amount = "a" if pattern.negated else "no"
            return f"has {amount} line that matches {pattern.text.removeprefix('!')}"
    return ""


def _is_regex(pattern: str) -> bool:
    return len(pattern) > 1 and pattern[0] == pattern[-1] == "/"


def _compile(pattern: str) -> Callable[[str], object]:
    if _is_regex(pattern):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            return re.compile(_REGEX_PART.sub(_from_posix, pattern[1:-1])).search
    if pattern.startswith("{") and pattern.endswith("}"):
        tests = [_range(item.strip()) for item in pattern[1:-1].split(",")]
        return lambda subject: any(test(subject) for test in tests)
    if re.search(r"[?*+@!]\(.*\)", pattern):
        raise ValueError("extended globs are not supported; write a /regex/")
    return _glob(pattern)


def _glob(pattern: str) -> Callable[[str], object]:
    """Each stretch between stars takes its first place, so that no subject makes this slow."""
    stretches = [""]
    for part in _GLOB_PART.findall(pattern):
        if part.startswith("*"):
            stretches.append("")
        elif part.startswith("[") and len(part) > 1:
            stretches[-1] += _bracket(re.sub(r"^\[!", "[^", part))
        else:
            stretches[-1] += "." if part == "?" else re.escape(part[-1])
    first, *later = stretches
    middle = "".join(
        f"(?=(?P<g{index}>.*?{stretch}))(?P=g{index})" for index, stretch in enumerate(later[:-1])
    )
    return re.compile(first + middle + (f".*{later[-1]}" if later else ""), re.DOTALL).fullmatch


def _from_posix(match: re.Match[str]) -> str:
    if match[0].startswith("["):
        return _bracket(match[0])
    return {r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)"}.get(match[0], match[0])


def _bracket(source: str) -> str:
    def member(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0] if len(match[0]) > 1 else re.escape(match[0])
        if match[1] not in _CLASSES:
            raise ValueError(f"there is no class {match[0]}")
        return _CLASSES[match[1]]

    return "[" + re.sub(r"\[:([a-z]+):\]|\\.|[\[\]\\&|~]", member, source[1:-1]) + "]"


def _range(item: str) -> Callable[[str], bool]:
    if re.fullmatch(r"[\w.-]+", item, re.ASCII):
        return lambda subject: subject == item
    match = _RANGE.fullmatch(item)
    if not match:
        raise ValueError("each name has at most one [first-last], as in {n[01-20],n23}")
    prefix, first, last, suffix = match.groups()
    low, high = sorted((int(first), int(last)))
    width = min(len(first), len(last))
    shape = re.compile(f"{re.escape(prefix)}([0-9]{{1,18}}){re.escape(suffix)}")

    def contains(subject: str) -> bool:
        found = shape.fullmatch(subject)
        if not found:
            return False
        return low <= int(found[1]) <= high and found[1] == str(int(found[1])).zfill(width)

    return contains


def selects(masks: list[MatchString], hostname: str) -> bool:
    """A mask that starts with ! takes hosts away from those that the others name."""
    named = [mask.matches(hostname) for mask in masks if not mask.negated]
    spared = all(mask.matches(hostname) for mask in masks if mask.negated)
    return bool(masks) and spared and (any(named) or not named)
