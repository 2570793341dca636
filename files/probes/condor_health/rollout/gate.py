"""What the gate's template needs to know of the site's config, and whether the result holds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .condor_config import CondorConfig, Macro, plain_name, words
from .errors import NodeError
from .gated import GATE, is_gated
from .paths import GATE_NAME
from .system import call

RELAY = "NODEHEALTH"
_EVICTION = ("PREEMPT", "WANT_SUSPEND", "WANT_HOLD", "MAXJOBRETIREMENTTIME")
_LISTS = {"STARTD_ATTRS": GATE, "STARTD_CRON_JOBLIST": RELAY}
_DERIVED = (GATE.upper(), "NODE_IS_HEALTHY", "STARTERROR")


def gate_path(config: CondorConfig) -> str:
    return f"{config.drop_in_folder()}/{GATE_NAME}"


def site_policy(config: CondorConfig, path: str) -> dict[str, Any]:
    # Without the gate's own lines, so that a second run finds what the first one did.
    with config.with_file(path, "") as site:
        raw = site.raw()
    readers = (
        value
        for name, value in raw.items()
        if plain_name(name) != "STARTERROR" and not name.endswith(("_ATTRS", "_EXPRS"))
    )
    return {
        "path": path,
        "overrides": {knob: overrides(knob, raw) for knob in ("START", *_EVICTION, *_LISTS)},
        "reads_start_error": any("starterror" in value.lower() for value in readers),
    }


def overrides(knob: str, raw: Mapping[str, str]) -> list[str]:
    """The names that the startd prefers to `knob`: those in use, and one for each slot type."""
    slot = "" if knob in _LISTS else r"(SLOT_TYPE_\d+_|SLOT\d+_)?"
    names = {name for name in raw if re.fullmatch(rf"(STARTD\.)?{slot}{knob}", name)}
    if knob == "START":
        names |= {f"{name}_START" for name in raw if re.fullmatch(r"SLOT_TYPE_\d+", name)}
    return sorted(names - {knob})


def check_gate(config: CondorConfig, path: str, text: str) -> list[str]:
    """Raises NodeError unless the startd would run, and be gated, with `text`. Gives warnings."""
    with config.with_file(path, text) as future:
        raw = future.raw()
        starts, evictions = (
            future.look_up(*knobs, *(name for knob in knobs for name in overrides(knob, raw)))
            for knobs in (["START"], _EVICTION)
        )
        others = future.look_up(*_LISTS, *_DERIVED)
    derived = [others[name] for name in _DERIVED if name in others]
    for macro in (*starts.values(), *evictions.values(), *derived):
        _require_syntax(macro)
    problems = [
        _undone(macro, "removes the health gate", f"($({macro.name})) && ...")
        for macro in starts.values()
        if not is_gated(macro.value)
    ]
    if "START" not in starts:
        problems.append(f"a file that is read after {path} empties START, and with it the gate")
    for name, entry in _LISTS.items():
        macro = others.get(name, Macro(name, "", f"a file that is read after {path}"))
        if entry.upper() not in words(macro.value.upper()):
            problems.append(_undone(macro, f"drops {entry}", f"$({macro.name}) ..."))
    if problems:
        raise NodeError("\n".join(problems))
    return [
        _undone(macro, "keeps the action `evict` from working", f"($({macro.name})) ...")
        for macro in evictions.values()
        if "NodeHealthEvict" not in macro.value
    ]


def _undone(macro: Macro, effect: str, remedy: str) -> str:
    return (
        f"{macro.origin}: {macro.name} {effect}. Move the line to a file in config.d that sorts"
        f" before {GATE_NAME}, or write {macro.name} = {remedy}"
    )


def _require_syntax(macro: Macro) -> None:
    # condor_config_val lets bad ClassAd syntax pass, and the startd then exits on it.
    if call("classad_eval", "-quiet", "", f"isError(false && ({macro.value}))").status:
        raise NodeError(
            f"{macro.name} is not a valid ClassAd expression: {macro.value:.500}"
            f" (see condor_config_val -verbose {macro.name})"
        )
