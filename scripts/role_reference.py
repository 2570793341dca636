#!/usr/bin/env python3
"""Writes the role's defaults, argument specs and docs/variables.md from rollout/variables.py."""

from __future__ import annotations

import json
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "files/probes"), str(ROOT / "files/rollout")]

from condor_health_rollout.variables import LAYER, PREFIX, Variables  # noqa: E402

NOTICE = "Generated: run scripts/role_reference.py"
INTRODUCTION = f"""\
# Variables of the role `condor_health`

<!-- {NOTICE} -->

None is needed. Each can differ by cluster or host, and a misspelt name stops the play. Checks are
listed in layers named `{LAYER}__*`: see [rollout](rollout.md) for how they
merge, and the [check reference](checks.md) for their keys.

A time is seconds, or text such as `10m`. With `-e`, a list is written `a,b`.

| Variable | Type | Default | Meaning |
|---|---|---|---|"""
_ANSIBLE_TYPES = {"true or false": "bool", "whole number": "int", "path": "str", "text": "str"}


def variables() -> Iterator[tuple[str, str, Any, str]]:
    """Name, type, default and meaning; the role's own variables come first."""
    declared = Variables.declared()
    first = ("state", "mode", *(key for key in vars(Variables) if key in declared))
    for key in dict.fromkeys((*first, *declared)):
        option = declared[key]
        yield PREFIX + key, str(option.parse.__doc__), Variables.default_of(key), option.doc


def page() -> str:
    rows = [
        f"| `{name}` | {kind} | {'unset' if default is None else f'`{_plain(default)}`'} | {doc} |"
        for name, kind, default, doc in variables()
    ]
    return "\n".join([INTRODUCTION, *rows, ""])


def defaults() -> str:
    blocks = [
        textwrap.fill(doc, 100, initial_indent="# ", subsequent_indent="# ")
        + f"\n{name}: {_plain(default)}\n"
        for name, _, default, doc in variables()
    ]
    return f"---\n# {NOTICE}\n\n" + "\n".join(blocks)


def argument_specs() -> str:
    options = {name: _spec(kind, default, doc) for name, kind, default, doc in variables()}
    options[LAYER] = {
        "description": f"Checks by name. Layers named {LAYER}__* merge over it, in name order.",
        "type": "dict",
    }
    main = {"short_description": "Close an HTCondor execute node while it is sick"}
    specs = {"argument_specs": {"main": {**main, "options": options}}}
    return f"---\n# {NOTICE}\n" + str(yaml.dump(specs, Dumper=_Indented, sort_keys=False, width=90))


def _spec(kind: str, default: object, doc: str) -> dict[str, object]:
    choices = re.findall(r"`(\w+)`", kind)
    listed = "list" if kind.startswith("list of") else "raw"
    spec: dict[str, object] = {"description": re.sub(r"`(.*?)`", r"C(\1)", doc)}
    spec["type"] = "str" if choices else _ANSIBLE_TYPES.get(kind, listed)
    if choices:
        spec["choices"] = choices
    if default is not None:
        spec["default"] = default
    return spec


def _plain(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


class _Indented(yaml.SafeDumper):
    """Indents lists as yamllint wants them."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def generated() -> dict[Path, str]:
    return {
        ROOT / "docs/variables.md": page(),
        ROOT / "roles/condor_health/defaults/main.yml": defaults(),
        ROOT / "roles/condor_health/meta/argument_specs.yml": argument_specs(),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
