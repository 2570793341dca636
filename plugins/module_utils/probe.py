"""Calls the installed `condor-health` from a module."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.module_utils.basic import AnsibleModule

PROGRAM = "/usr/local/bin/condor-health"
# Tools must be found as the service finds them, whatever the PATH of this login.
SERVICE_ENVIRONMENT = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}


def ask_probe(module: AnsibleModule, *arguments: str, data: str | None = None) -> dict[str, Any]:
    """The JSON that it prints. Its exit status may be a verdict, so only silence is a failure."""
    if not os.path.exists(PROGRAM):
        module.fail_json(msg=f"{PROGRAM} is not installed: apply the role condor_health first")
    _, stdout, stderr = module.run_command(
        [PROGRAM, *arguments],
        data=data,
        environ_update=SERVICE_ENVIRONMENT,
        expand_user_and_vars=False,
    )
    if not stdout:
        module.fail_json(msg=stderr.strip())
    for line in stderr.splitlines():
        module.warn(line)
    answer: dict[str, Any] = json.loads(stdout)
    if answer.get("failed"):
        module.fail_json(msg=answer["msg"])
    return answer
