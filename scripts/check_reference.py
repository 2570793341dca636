#!/usr/bin/env python3
"""Prints docs/checks.md from the checks' own declarations."""

from __future__ import annotations

import inspect
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "files/probes"))

from condor_health.check import Check
from condor_health.checks import check_type, type_names
from condor_health.config.file import MAX_BYTES, MAX_CHECKS, VERSION
from condor_health.config.settings import Settings
from condor_health.options import REQUIRED, Configurable

INTRODUCTION = f"""\
# Check reference

<!-- Generated: scripts/check_reference.py > docs/checks.md -->

A check is a name with a `type` and that type's options. You list checks in the inventory
([rollout](rollout.md)), and the role writes them to `/etc/condor-health/config.json`:

```json
{{"version": {VERSION}, "checks": {{"radar": {{"type": "disk_free", "path": "/proj/radar"}}}}}}
```

The probe runs exactly the checks in that file, at most {MAX_CHECKS}, in at most \
{MAX_BYTES >> 20} MiB.
A time is seconds, or text such as `10m` or `1h30m`. A size is bytes, or text such as `500M`, in
powers of 1024. Where a list is wanted, one value will do.
"""


def page() -> Iterator[str]:
    yield INTRODUCTION
    yield "| Type | Purpose |\n|---|---|"
    for name in type_names():
        yield f"| [`{name}`](#{name}) | {_cell(_doc(check_type(name)).partition(chr(10) * 2)[0])} |"
    yield "\n## Keys of every check\n"
    yield from _table(Check, Check.options())
    for name in type_names():
        yield from _section(name, check_type(name))
    yield "\n## Keys of the node\n"
    yield "These stand beside `checks`. The role sets them from its [variables](variables.md).\n"
    yield from _table(Settings, Settings.options())


def _section(name: str, kind: type[Check]) -> Iterator[str]:
    yield f"\n## {name}\n\n{_doc(kind)}\n"
    common = Check.options()
    yield from _table(kind, [key for key in kind.options() if key not in common])
    changed = [key for key in common if kind.default_of(key) != Check.default_of(key)]
    if changed:
        defaults = ", ".join(f"`{key}` {_default(kind, key)}" for key in changed)
        yield f"\nOther defaults: {defaults}."
    if kind.judges_text:
        yield f"\n`condor-health explain {name} FILE` judges a saved copy of what it reads."


def _table(owner: type[Configurable], keys: Iterable[str]) -> Iterator[str]:
    yield "| Key | Value | Default | Meaning |\n|---|---|---|---|"
    for key in keys:
        option = owner.options()[key]
        cells = (f"`{key}`", option.parse.__doc__ or "", _default(owner, key), option.doc)
        yield f"| {' | '.join(map(_cell, cells))} |"


def _default(owner: type[Configurable], key: str) -> str:
    value = owner.default_of(key)
    if value is REQUIRED or value is None:
        return "required" if value else ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _doc(kind: type[Check]) -> str:
    return inspect.getdoc(kind) or ""


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    print("\n".join(page()))
