"""check_fs_*"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from .arguments import (
    Call,
    Native,
    NoEquivalentError,
    Translator,
    count,
    exact_path,
    kibibytes,
    label,
    size,
    whole,
)

_MOUNT_NOTE = "mount also fails when the mount hangs or its disk has failed, and wakes automounts"
_INODES_NOTE = "DFI_FLAGS lacks -i, so NHC compared blocks; disk_free compares inodes"


def _mount(access: list[str], call: Call) -> Iterator[Native]:
    if call.arguments[:1] and call.arguments[0].startswith("/"):
        path, *patterns = call.positional(1, 3 if access else 4)
        flags, paths = [pair for pair in zip("sto", patterns) if pair[1]], [path]
    else:
        flags, paths = call.flags("f:F:s:t:o:", acting="re:E:O:")
    given = {flag: [value for each, value in flags if each == flag] for flag in "fFsto"}
    if len(given["s"]) > 1 or len(given["t"]) > 1:
        raise NoEquivalentError("it has several patterns for the source or the type")
    options = {
        **({"source": given["s"][0]} if given["s"] else {}),
        # Both are always set, or fstab would have a say. A plain `nfs` would let nfs4 pass.
        "fstype": re.sub(r"^(!?)nfs$", r"\1/^nfs$/", [*given["t"], "*"][0]),
        "mount_options": [*access, *map(_option_pattern, given["o"])],
    }
    for path in map(exact_path, [*given["f"], *paths, *given["F"]]):
        yield Native(
            f"mount_{label(path)}", {"type": "mount", "path": path, **options}, _MOUNT_NOTE
        )


def _option_pattern(text: str) -> str:
    """NHC matches all the options as one text, while `mount` also tries each alone."""
    unanchored = re.sub(r"\((?:[$^]\|,|,\|[$^])\)", "", text)
    if not re.fullmatch(r"!?(/[^$^]+/|\*.*\*)", unanchored):
        raise NoEquivalentError(f"{text!r:.80} is matched against all the mount options at once")
    return text


def _limit(name: str, key: str, percent_key: str, call: Call) -> Iterator[Native]:
    path, limit = call.positional(2, 2)
    if limit.endswith("%"):
        yield _disk_free(name, path, {percent_key: whole(limit[:-1])}, call)
    else:
        yield _disk_free(name, path, {key: _amount(key, limit)}, call)


def _total(name: str, call: Call) -> Iterator[Native]:
    path, *bounds = call.positional(2, 3)
    keys = zip((f"min_{name}", f"max_{name}"), bounds)
    yield _disk_free(name, path, {key: _amount(key, text) for key, text in keys if text}, call)


def _amount(key: str, text: str) -> object:
    return count(text) if "inodes" in key else size(kibibytes(text))


def _disk_free(name: str, path: str, limits: dict[str, object], call: Call) -> Native:
    inodes = any("inodes" in key for key in limits)
    call.require_unset("DF_CMD", "DFI_CMD")
    letters = _df_letters(call, "DFI_FLAGS" if inodes else "DF_FLAGS")
    if not inodes and any("i" in each for each in letters):
        raise NoEquivalentError("DF_FLAGS makes it compare inodes")
    options = {"type": "disk_free", "path": exact_path(path), "if_mounted": True}
    if not limits.keys() & {"min_free_percent", "min_free", "max_used", "max_used_percent"}:
        limits["min_free_percent"] = 0
    notes = [_INODES_NOTE] if inodes and any("i" not in each for each in letters) else []
    if any("l" in each for each in letters):
        notes.append("df -l skipped network volumes; disk_free warns of them")
    else:
        limits["on_fail"] = "close"
    return Native(f"{name}_{label(path)}", {**options, **limits}, "; ".join(notes))


def _df_letters(call: Call, variable: str) -> list[str]:
    settings = [
        re.search(rf"""\b{variable}=(["']?)-([Tkail]+)\1(?: |$)""", command)
        for command in call.variables.get(variable, ())
    ]
    if not all(settings):
        call.require_unset(variable)
    return [setting[2] for setting in settings if setting]


TRANSLATORS: dict[str, Translator] = {
    "check_fs_mount": partial(_mount, []),
    "check_fs_mount_rw": partial(_mount, ["rw"]),
    "check_fs_mount_ro": partial(_mount, ["ro"]),
    "check_fs_free": partial(_limit, "free", "min_free", "min_free_percent"),
    "check_fs_used": partial(_limit, "used", "max_used", "max_used_percent"),
    "check_fs_ifree": partial(_limit, "ifree", "min_free_inodes", "min_free_inodes_percent"),
    "check_fs_iused": partial(_limit, "iused", "max_used_inodes", "max_used_inodes_percent"),
    "check_fs_size": partial(_total, "size"),
    "check_fs_inodes": partial(_total, "inodes"),
}
