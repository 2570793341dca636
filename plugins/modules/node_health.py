#!/usr/bin/python
"""Verifies a node's probe and gate."""

from __future__ import annotations

DOCUMENTATION = r"""
module: node_health
short_description: Verify an execute node's health probe and gate
description:
  - Returns what the running probe says, and asks the startd whether the live C(Start) of every
    slot carries the gate and a fresh verdict.
  - Fails if the probe is silent, if the node is ungated, or if HTCondor runs but its startd cannot
    be found. A sick or held node is no failure, unless O(status) or O(closed) says so.
  - Warns while HTCondor is stopped, while the probe has to supply a gate that the config or a drain
    has removed, and when ordinary users may write to the startd's ad.
  - Changes nothing.
author: The nodehealth.condor contributors (!UNKNOWN)
options:
  status:
    description: Fail unless the node's status is, or becomes, one of these.
    type: list
    elements: str
    choices: [ok, warn, fail, unknown]
  closed:
    description: Fail unless the node is, or becomes, closed (V(true)) or open (V(false)).
    type: bool
  wait:
    description:
      - Seconds to wait for O(status) and O(closed).
      - A probe or a startd that is just starting always gets 30 s.
    type: float
    default: 0
  gate:
    description: Whether to ask the startd.
    type: bool
    default: true
attributes:
  check_mode:
    description: Works the same in check mode.
    support: full
"""

EXAMPLES = r"""
- name: Verify the probe and the gate
  nodehealth.condor.node_health:
  register: health

- name: Wait for a rebooted node to open
  nodehealth.condor.node_health:
    closed: false
    wait: 300

- name: Assert that no check fails
  nodehealth.condor.node_health:
    status: [ok, warn]
"""

RETURN = r"""
status:
  description: V(ok), V(warn), V(fail) or V(unknown).
  returned: always
  type: str
reason:
  description: The first reason, or an empty string.
  returned: always
  type: str
closed:
  description:
    - Whether the node is closed to all jobs, by the probe's verdict or its silence, or by HTCondor
      itself, as in a drain. A node that is ungated is not closed, whatever the verdict.
  returned: always
  type: bool
takes_jobs:
  description: Whether a job can start. False while HTCondor is stopped; null if it gives no answer.
  returned: always
  type: bool
ungated:
  description: Why the probe's verdict is not in force, or an empty string.
  returned: always
  type: str
would_close:
  description: Whether a check or a hold closes the node, or would outside observe mode.
  returned: always
  type: bool
checks:
  description: Each check's C(status), C(code), C(message), C(effect) and C(since), by name.
  returned: always
  type: dict
holds:
  description: The holds in force.
  returned: always
  type: list
  elements: dict
overrides:
  description: The overrides in force.
  returned: always
  type: list
  elements: dict
slots:
  description:
    - Each slot's C(name) and live C(start), and whether it is C(gated) and its verdict C(fresh).
    - A slot that drains or shuts down is not C(available), and needs neither.
    - Empty while HTCondor is stopped.
  returned: when O(gate=true)
  type: list
  elements: dict
"""

import json
import time
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.probe import ask_probe

_SETTLE = 30
_PAUSE = 1
_RETURNED = ("status", "reason", "closed", "would_close", "checks", "holds", "overrides")
_WRITABLE = (
    "ordinary users may write to the startd's ad. They cannot open a node that the probe has"
    " closed, but can mislead the pool's views, and open a node whose probe is dead:"
    " limit STARTD.ALLOW_WRITE to the pool's daemons"
)


def broken(report: dict[str, Any], slots: list[dict[str, Any]] | None) -> str:
    """What is wrong with the probe or the gate. `slots` is None if the startd is stopped."""
    if "pid" not in report:
        return str(report["reason"])
    if slots is not None and report.get("ungated"):
        return str(report["reason"])
    if slots == []:
        return "the startd does not answer"
    for slot in (slot for slot in slots or [] if slot["available"]):
        if not slot["gated"]:
            return (
                f"{slot['name']} is not gated, as its Start is {slot['start']}:"
                " run the playbook, which keeps the gate or names the file that removes it"
            )
        if not slot["fresh"]:
            return f"{slot['name']} has no fresh verdict: look for NODEHEALTH in the StartLog"
    return ""


def unmet(report: dict[str, Any], status: list[str] | None, closed: bool | None) -> str:
    reason = f": {report['reason']}" if report["reason"] else ""
    if status and report["status"] not in status:
        return f"the status is {report['status']}, not {' or '.join(status)}{reason}"
    if closed is not None and report["closed"] != closed:
        return f"the node is {'closed' if report['closed'] else 'open'}{reason}"
    return ""


def ask_slots(module: AnsibleModule, report: dict[str, Any], permissions: bool) -> dict[str, Any]:
    if "takes_jobs" in report:
        return ask_probe(module, "slots", *["--permissions"] * permissions)
    # The node still has release 0.1.
    return ask_probe(module, "rollout", "slots", data=json.dumps({"permissions": permissions}))


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "status": {
                "type": "list",
                "elements": "str",
                "choices": ["ok", "warn", "fail", "unknown"],
            },
            "closed": {"type": "bool"},
            "wait": {"type": "float", "default": 0},
            "gate": {"type": "bool", "default": True},
        },
        supports_check_mode=True,
    )
    options, began = module.params, time.monotonic()
    startd: dict[str, Any] = {"slots": None}
    while True:
        report = ask_probe(module, "status", "--json")
        if options["gate"]:
            # Each refusal is a line in the StartLog, so permissions are tested once.
            startd |= ask_slots(module, report, permissions=not startd["slots"])
        fault = broken(report, startd["slots"])
        problem = fault or unmet(report, options["status"], options["closed"])
        settling = bool(fault or not report["ready"])
        patience = max(options["wait"] if problem else 0, _SETTLE if settling else 0)
        if time.monotonic() - began >= patience:
            break
        time.sleep(_PAUSE)
    result = {key: report[key] for key in _RETURNED}
    # The node may still have release 0.1, which gives neither.
    result |= {"takes_jobs": report.get("takes_jobs"), "ungated": report.get("ungated", "")}
    for note in report["notes"]:
        if note.startswith("gate: "):
            module.warn(note)
    if options["gate"]:
        result["slots"] = startd["slots"] or []
        if startd["slots"] is None:
            module.warn("HTCondor's startd is not running, so its gate cannot be verified")
        if startd.get("anyone_may_write"):
            module.warn(_WRITABLE)
    if problem:
        module.fail_json(msg=problem, **result)
    module.exit_json(changed=False, **result)


if __name__ == "__main__":
    main()
