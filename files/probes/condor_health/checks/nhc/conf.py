"""Reads the `MASK || COMMAND` lines of an nhc.conf. Executes nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ...options import ConfigError
from ...system.inputs import read_limited

MAX_BYTES = 1 << 20
MAX_LINE = 16_000
# All that NHC reads between the braces: at any other item it gives up, and skips the line.
_RANGE_ITEM = re.compile(r"[\w-]+\[\d+-\d+\][A-Za-z0-9.-]*|[\w-]+\d[A-Za-z0-9.-]*", re.ASCII)


@dataclass(frozen=True)
class Line:
    number: int
    mask: str
    command: str

    def __str__(self) -> str:
        return f"{self.mask} || {self.command}" if self.mask else self.command

    @property
    def native_mask(self) -> str:
        """As `hosts` spells it. To NHC, {n[1-10]} means n01 to n10."""
        is_range = re.match(r"!?\{", self.mask)
        return re.sub(r"\[(\d+)-(\d+)\]", _padded, self.mask) if is_range else self.mask

    @property
    def problem(self) -> str:
        """Why NHC would skip this line on every host."""
        if not self.mask:
            return "is not in NHC's form, MASK || COMMAND"
        pattern = self.mask.removeprefix("!")
        if pattern.startswith("{") and pattern.endswith("}"):
            items = pattern[1:-1].replace(",", " ").split()
            if not all(len(item) < 256 and _RANGE_ITEM.fullmatch(item) for item in items):
                return "has a range that NHC cannot read; write it like {n[01-20],n23}"
        return ""


def read_conf(path: str) -> list[Line]:
    lines = []
    for number, text in _logical_lines(read_limited(path, MAX_BYTES).replace("\r", "\n")):
        if len(text) > MAX_LINE or "\0" in text:
            raise ConfigError(f"{path} line {number} is not text of at most {MAX_LINE} characters")
        if line := parse_line(number, text):
            lines.append(line)
    return lines


def parse_line(number: int, text: str) -> Line | None:
    """None for a comment, a blank line or a mask with no command."""
    # NHC splits a line into words before the shell sees it, even inside quotes.
    text = re.sub(r"[ \t\r\n]+", " ", text).strip(" ")
    mask, separator, command = (part.strip(" ") for part in text.partition("||"))
    if not text or text.startswith("#") or (separator and not command):
        return None
    return Line(number, mask, command) if mask and separator else Line(number, "", text)


def _padded(bounds: re.Match[str]) -> str:
    width = max(map(len, bounds.groups()))
    return f"[{bounds[1].zfill(width)}-{bounds[2].zfill(width)}]"


def _logical_lines(source: str) -> Iterator[tuple[int, str]]:
    """As the shell's `read` gives them: a backslash joins two lines, and is otherwise dropped."""
    number = 1
    for match in re.finditer(r"((?:[^\\\n]+|\\.?)*)\n?", source, re.DOTALL):
        yield number, re.sub(r"\\(?:\n|(.)|$)", r"\1", match[1])
        number += match[0].count("\n")
