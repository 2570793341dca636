"""Writes a translation as a layer of checks for Ansible's inventory."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from ..checks.nhc.conf import Line
from ..common.classad import one_line
from .importer import REMAINDER, Translation

LAYER = "condor_health_checks__50_nhc"
_YAML_WORDS = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


def inventory_yaml(translation: Translation) -> str:
    lines = ["---", *_summary(translation), f"{LAYER}:{'' if translation.checks() else ' {}'}"]
    origins = {each.name: each.lines for each in translation.native.values()}
    for name, options in translation.checks().items():
        lines += [f"  # {_quoted(line)}" for line in origins.get(name, ())]
        lines += [f"  {name}:", *_options(options, one_per_line=name == REMAINDER)]
    return "\n".join(lines) + "\n"


def scalar(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(scalar, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    if re.fullmatch(r"[A-Za-z_/][\w./-]*", value, re.ASCII) and value.lower() not in _YAML_WORDS:
        return value
    # Ansible would run these as a template, on the controller.
    tag = "!unsafe " if re.search(r"\{[{%#]", value) else ""
    return f'{tag}"{"".join(map(_escaped, value))}"'


def _escaped(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    return character if " " <= character <= "~" else f"\\U{ord(character):08x}"


def _options(options: Mapping[str, object], *, one_per_line: bool) -> Iterator[str]:
    for key, value in options.items():
        if one_per_line and isinstance(value, list):
            yield f"    {key}:"
            yield from (f"      - {scalar(item)}" for item in value)
        else:
            yield f"    {key}: {scalar(value)}"


def _summary(translation: Translation) -> Iterator[str]:
    converted = {line for each in translation.native.values() for line in each.lines}
    total = len(converted) + len(translation.kept)
    yield f"# Lines that became native checks: {len(converted)} of {total}."
    if translation.needs_shell:
        yield f"#\n# These stay in the check `{REMAINDER}`, and need their functions on the node:"
    elif translation.kept:
        yield "#\n# These are not needed, as no line is left to read their variables:"
    for line, reason in translation.kept.items():
        yield f"#   {_quoted(line)}  ({one_line(reason)})"
    notes: dict[str, set[int]] = {}
    for each in translation.native.values():
        if note := each.native.note:
            notes.setdefault(note, set()).update(line.number for line in each.lines)
    if notes:
        yield "#\n# Where a native check differs from NHC:"
    for note, numbers in notes.items():
        yield f"#   line {', '.join(map(str, sorted(numbers)))}: {note}"


def _quoted(line: Line) -> str:
    return one_line(f"line {line.number}: {line}")
