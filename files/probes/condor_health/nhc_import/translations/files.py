"""check_file_*"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from .arguments import Call, Native, NoEquivalentError, Translator, exact_path, label, whole

_NOTE = "file looks as the probe's user, not as root, and is unknown where that user is denied"
_ROOT_ONLY = re.compile(r"/root/|/etc/(g?shadow|sudoers|munge/|sssd/|ssh/.*_key$)")
_LOGS = "/var/log/"
_KINDS = dict(zip("fdbcpS", ("file", "directory", "block", "character", "pipe", "socket")))
# What each flag of `test` means to root.
_TESTS: dict[str, dict[str, object]] = {
    **{flag: {"kind": kind} for flag, kind in _KINDS.items()},
    **{flag: {} for flag in "aerugk"},
    "w": {"read_write": True},
    "x": {"executable": True},
    "s": {"min_size": 1},
    "O": {"owner": 0},
    "G": {"group": 0},
}
_SPECIAL_BITS = {"u": 0o4000, "g": 0o2000, "k": 0o1000}
_STAT_KEYS = {"u": "owner", "U": "owner", "g": "group", "G": "group"}


def _file(path: str, options: Mapping[str, object]) -> Native:
    if _ROOT_ONLY.match(path) or ("lines" in options and path.startswith(_LOGS)):
        raise NoEquivalentError(f"reading {path} may need root")
    keys = {"type": "file", "path": exact_path(path), **options}
    return Native(f"file_{label(path)}", keys, _NOTE)


def _test(call: Call) -> Iterator[Native]:
    flags = {word[1:] for word in call.arguments if word.startswith("-")}
    if flags and flags <= {"h", "L"}:
        options: dict[str, object] = {"kind": "link"}
    elif not flags or flags - _TESTS.keys() or len(flags & _KINDS.keys()) > 1:
        raise NoEquivalentError("no native check has this set of tests")
    else:
        options = {key: value for f in _TESTS if f in flags for key, value in _TESTS[f].items()}
    if bits := sum(_SPECIAL_BITS.get(flag, 0) for flag in flags):
        options["mode_includes"] = f"{bits:04o}"
    return (_file(path, options) for path in call.arguments if not path.startswith("-"))


def _stat(call: Call) -> Iterator[Native]:
    call.require_unset("STAT_CMD", "STAT_FMT_ARGS")
    listed, paths = call.flags("u:U:g:G:m:M:n:o:t:T:")
    flags = dict(listed)
    options: dict[str, object] = {"follow": False}
    for flag, key in _STAT_KEYS.items():
        if flag in flags:
            # A name beside a number adds nothing only where both mean root.
            if key in options and (options[key], flags[flag]) != ("0", "root"):
                raise NoEquivalentError(f"it gives both a name and a number for the {key}")
            options[key] = flags[flag]
    for flag, key in (("m", "mode"), ("M", "mode_includes")):
        if flag in flags:
            if not flags[flag].startswith("0"):
                raise NoEquivalentError("NHC reads a mode with no leading 0 as decimal")
            options[key] = flags[flag]
    ages = (("n", "max_age"), ("o", "min_age"))
    options.update({key: whole(flags[flag]) for flag, key in ages if flag in flags})
    if flags.keys() & {"t", "T"}:
        options["device"] = f"{flags.get('t')}:{flags.get('T')}"
    return (_file(path, options) for path in paths)


def _contents(call: Call) -> Iterator[Native]:
    path, *patterns = call.positional(2, len(call.arguments))
    if all(pattern.startswith("!") for pattern in patterns):
        native = _file(path, {"lines": patterns})
        yield Native(native.name, native.options, f"{_NOTE}; it also fails if the file is missing")
    else:
        yield _file(path, {"lines": patterns})


TRANSLATORS: dict[str, Translator] = {
    "check_file_test": _test,
    "check_file_stat": _stat,
    "check_file_contents": _contents,
}
