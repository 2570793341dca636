"""Parsers for option values as admins type them. Each docstring is the type's name in the docs."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import TypeVar

from .common import times
from .common.classad import Expression
from .common.matching import MatchString
from .common.spelling import nearest

T = TypeVar("T")
Word = TypeVar("Word", bound=str)

_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"
_LONGEST_QUANTITY = 40
_FLAGS = {
    **dict.fromkeys(("true", "yes", "on", "y", "1"), True),
    **dict.fromkeys(("false", "no", "off", "n", "0"), False),
}


def _wrong(value: object, wanted: str) -> ValueError:
    return ValueError(f"{value!r:.80} is not {wanted}")


def _spelt(value: object) -> str:
    """A short scalar in lower case; anything longer is no number, time or size."""
    word = str(value).strip().lower()
    return word if len(word) <= _LONGEST_QUANTITY else ""


def text(value: object) -> str:
    """text"""
    if isinstance(value, bool) or not isinstance(value, (str, int, float)):
        raise _wrong(value, "text; put it in quotes")
    if re.search(r"[\0\ud800-\udfff]", str(value)):
        raise _wrong(value, "printable text")
    return str(value)


def flag(value: object) -> bool:
    """true or false"""
    if _spelt(value) not in _FLAGS:
        raise _wrong(value, "true or false")
    return _FLAGS[_spelt(value)]


def number(value: object) -> float:
    """number"""
    try:
        parsed = float(_spelt(value))
    except ValueError:
        raise _wrong(value, "a number") from None
    if not math.isfinite(parsed):
        raise _wrong(value, "a finite number")
    return parsed


def count(value: object) -> int:
    """whole number"""
    parsed = number(value)
    if parsed < 0 or not parsed.is_integer():
        raise _wrong(value, "a whole number, 0 or more")
    return int(parsed)


def percent(value: object) -> float:
    """percentage"""
    match = re.fullmatch(rf"{_NUMBER}\s*%?", _spelt(value))
    if not match or float(match[1]) > 100:
        raise _wrong(value, "a percentage from 0 to 100")
    return float(match[1])


def duration(value: object) -> float:
    """time"""
    return times.duration(str(value))


def period(value: object) -> float:
    """time"""
    return times.period(str(value))


def size(value: object) -> int:
    """size"""
    match = re.fullmatch(rf"{_NUMBER}\s*(?:([kmgtp])i?)?b?", _spelt(value))
    if not match:
        raise _wrong(value, "a size such as 500M or 10GiB")
    power = "kmgtp".index(match[2]) + 1 if match[2] else 0
    return int(float(match[1]) * (1 << 10 * power))


def absolute_path(value: object) -> str:
    """path"""
    path = text(value).strip()
    if not path.startswith("/") or not path.isprintable():
        raise _wrong(value, "an absolute path")
    return re.sub(r"/+", "/", path).rstrip("/") or "/"


def regex(value: object) -> re.Pattern[str]:
    """regular expression"""
    try:
        return re.compile(text(value))
    except (re.error, OverflowError, RecursionError) as error:
        raise _wrong(value, f"a regular expression ({error})") from None


def expression(value: object) -> Expression:
    """ClassAd expression"""
    source = str(value).lower() if isinstance(value, bool) else text(value)
    # YAML block scalars spread an expression over lines.
    return Expression(re.sub(r"[\t\r\n]+", " ", source).strip())


def mapping(value: object) -> dict[str, object]:
    """mapping"""
    if not isinstance(value, dict):
        raise _wrong(value, "a mapping of keys to values")
    return {str(key): item for key, item in value.items()}


def one_of(*words: Word) -> Callable[[object], Word]:
    def parse(value: object) -> Word:
        for word in words:
            if word.lower() == _spelt(value):
                return word
        raise _wrong(value, f"one of {', '.join(words)}{nearest(str(value), words)}")

    parse.__doc__ = ", ".join(f"`{word}`" for word in words)
    return parse


def list_of(parse_item: Callable[[object], T]) -> Callable[[object], list[T]]:
    """A single value counts as a list of one."""

    def parse(value: object) -> list[T]:
        items = value if isinstance(value, (list, tuple)) else [value]
        return [parse_item(item) for item in items]

    parse.__doc__ = f"list of {parse_item.__doc__}"
    return parse


def match_string(value: object) -> MatchString:
    """match string"""
    return MatchString(text(value))


def host_mask(value: object) -> MatchString:
    """host mask"""
    if isinstance(value, dict):
        raise ValueError('YAML reads {...} as a mapping: put the range in quotes, "{n[01-20]}"')
    mask = MatchString(text(value).strip())
    pattern = mask.text.removeprefix("!")
    # Each of these would match no host, and so switch the check off without a word.
    if not re.fullmatch(r"/.*/|\{.*\}|[\w.*?\[\]!^:\\-]+", pattern):
        raise ValueError(
            f"{value!r:.80} is not one glob, /regex/ or {{range}}; use a list for more"
        )
    if re.fullmatch(r"[^/{].*\[\d{2,}-\d{2,}\].*", pattern):
        raise ValueError(f"{value!r:.80} is a glob; a range of numbers is written {{{pattern}}}")
    return mask
