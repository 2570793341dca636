"""Reads fstab as mount(8) does, and edits one entry's `errors=` option in place."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass

EXT_TYPES = ("ext2", "ext3", "ext4")

_FIELD = re.compile(r"[^ \t]+")
_OPTION = re.compile(r',((?:[^,"]|"[^"]*")*)')  # SELinux contexts hold quoted commas.
_NUMBER = re.compile(r"[-+]?[0-9]+")
_PREFIX = "errors="


class Refused(Exception):
    """The change cannot be made safely. The message says why, and what to do."""


def unescape(field: str) -> str:
    raw = field.encode(errors="surrogateescape")
    raw = re.sub(rb"\\([0-3][0-7]{2})", lambda octal: bytes([int(octal[1], 8)]), raw)
    return raw.decode(errors="surrogateescape")


def normal(path: str) -> str:
    return posixpath.normpath(re.sub("/+", "/", path))


@dataclass(frozen=True)
class Entry:
    """One line, cut around its options field. `gap + field` is empty on a three-field line."""

    line_number: int
    fstype: str
    head: str
    gap: str
    field: str
    tail: str

    @property
    def options(self) -> list[str]:
        return _OPTION.findall("," + self.field) if self.field else []

    @property
    def errors(self) -> str | None:
        """The value in force: of several, the kernel takes the last."""
        values = [option[len(_PREFIX) :] for option in self.options if option.startswith(_PREFIX)]
        return values[-1] if values else None

    def line_with(self, errors: str | None) -> str:
        """The line with `errors` in force, or with none. Setting the old value undoes it."""
        options = self.options
        places = [place for place, option in enumerate(options) if option.startswith(_PREFIX)]
        if errors is None:
            options = [option for option in options if not option.startswith(_PREFIX)]
        elif places:
            options[places[-1]] = _PREFIX + errors
        else:
            options.append(_PREFIX + errors)
        field = ",".join(options)
        if not field and not self.tail.strip():
            return self.head + self.tail
        return self.head + (self.gap or " ") + (field or "defaults") + self.tail


def find_entry(text: str, path: str) -> Entry | None:
    entries = []
    for number, line in enumerate(text.split("\n"), start=1):
        fields = list(_FIELD.finditer(line[:-1] if line.endswith("\r") else line))
        if len(fields) < 2 or fields[0][0].startswith("#"):
            continue
        if normal(unescape(fields[1][0])) == normal(path):
            entries.append(_cut(number, line, fields))
    if len(entries) > 1:
        lines = ", ".join(f"line {entry.line_number} ({entry.fstype})" for entry in entries)
        raise Refused(f"{path} has several entries in fstab, {lines}: remove all but one")
    return entries[0] if entries else None


def _cut(number: int, line: str, fields: list[re.Match[str]]) -> Entry:
    words = [field[0] for field in fields]
    options = words[3] if len(words) > 3 else ""
    numbers_are_sound = all(_NUMBER.fullmatch(word) for word in words[4:6])
    if len(words) < 3 or options.startswith("#") or options.count('"') % 2 or not numbers_are_sound:
        raise Refused(
            f"line {number} of fstab is not 'device mount-point type [options [dump [pass]]]':"
            " correct it first"
        )
    type_end = fields[2].end()
    start, end = fields[3].span() if options else (type_end, type_end)
    return Entry(number, words[2], line[:type_end], line[type_end:start], options, line[end:])


def with_errors(text: str, entry: Entry, errors: str | None) -> str:
    lines = text.split("\n")
    lines[entry.line_number - 1] = entry.line_with(errors)
    return "\n".join(lines)


def require_settable(path: str, entry: Entry | None) -> None:
    if entry is None:
        raise Refused(f"{path} has no entry in fstab: give a mount point, as fstab spells it")
    if {"bind", "rbind"} & set(entry.options):
        raise Refused(f"{path} is a bind mount: give the mount point of the filesystem behind it")
    if entry.fstype == "auto" or "," in entry.fstype:
        raise Refused(
            f"{path} has the type '{entry.fstype}' in fstab, and not every filesystem boots with"
            " errors=: if it is ext2, ext3 or ext4, write that in the type field"
        )
    require_ext(path, entry.fstype)


def require_ext(path: str, fstype: str) -> None:
    if fstype in EXT_TYPES:
        return
    reason = (
        "which rejects errors=, so the node would boot into emergency mode"
        if fstype in ("xfs", "btrfs")
        else "and errors= is only known to be safe at boot on ext2, ext3 and ext4"
    )
    raise Refused(
        f"{path} is {fstype}, {reason}. Instead, watch it with a writable check, which closes the"
        " node when the disk fails; on_fail: poweroff on that check also takes the node down"
    )
