"""How checks reach hardware: sudoers entries for exact commands, or a udev rule for the BMC."""

from __future__ import annotations

import grp
import math
import pwd
import re
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..check import Check
from ..checks._shared.tool_check import ToolCheck
from ..options import ConfigError
from ..system.ownership import require_trusted
from ..system.tools import NodeError
from .layers import Checks

# Time for a check to report its own timeout before sudo ends the tool.
_TIMEOUT_SLACK = 10
# Anything else means something to sudo even when escaped, or differs between its releases.
_PLAIN_WORD = re.compile(r"[\w/.@%+,:=-]+", re.ASCII)

Device = dict[str, str]


def with_sudo(entries: Checks, checks: Mapping[str, Check], ipmi_access: str) -> Checks:
    """Sets `sudo` where it is needed, and pins the tool to the path that sudoers will name."""
    through_sudo = ("root", "ipmi") if ipmi_access == "sudo" else ("root",)
    changed = dict(entries)
    for name, check in checks.items():
        if isinstance(check, ToolCheck) and (path := check.tool_path()):
            wanted = check.sudo if "sudo" in check.given else check.privilege in through_sudo
            if wanted:
                changed[name] = {**entries[name], "sudo": True, "program": path}
    return changed


def through_sudo(checks: Mapping[str, Check]) -> dict[str, ToolCheck]:
    tools = {name: check for name, check in checks.items() if isinstance(check, ToolCheck)}
    return {name: check for name, check in tools.items() if check.sudo and check.program}


def grants(checks: Mapping[str, Check]) -> dict[str, Any]:
    tools = through_sudo(checks).values()
    calls = {(str(check.program), *words) for check in tools for words in check.argument_lists()}
    commands = {sudoers_command(program, arguments) for program, *arguments in calls}
    longest = max((check.timeout for check in tools), default=0)
    return {
        "commands": sorted(commands),
        # One command for each tool, to prove access with.
        "examples": [
            list(min(call for call in calls if call[0] == program))
            for program in sorted({call[0] for call in calls})
        ],
        "timeout": math.ceil(longest) + _TIMEOUT_SLACK,
    }


def require_root_owned(checks: Mapping[str, Check]) -> None:
    for name, check in through_sudo(checks).items():
        try:
            require_trusted(str(check.program))
        except ConfigError as error:
            raise NodeError(f"check {name!r} would run its tool as root, but {error}") from None


def sudoers_command(program: str, arguments: Sequence[str]) -> str:
    for word in (program, *arguments):
        if not _PLAIN_WORD.fullmatch(word):
            raise ConfigError(
                f"sudoers cannot allow exactly {word!r:.80}: a tool's path and arguments may hold"
                " only letters, digits and _/.@%+,:=-"
            )
    # With no arguments listed, sudo would allow any.
    return re.sub(r"[,:=]", r"\\\g<0>", " ".join([program, *(arguments or ['""'])]))


def needs_device(checks: Mapping[str, Check]) -> bool:
    return any(
        isinstance(check, ToolCheck) and check.privilege == "ipmi" and not check.sudo
        for check in checks.values()
    )


def ipmi_devices(dev: Path = Path("/dev")) -> dict[str, Device]:
    found = {}
    for path in sorted(dev.glob("ipmi[0-9]*")):
        status = path.stat()
        mode = f"{stat.S_IMODE(status.st_mode):04o}"
        found[str(path)] = {"owner": str(status.st_uid), "group": str(status.st_gid), "mode": mode}
    return found


def group_of(user: str) -> grp.struct_group:
    try:
        return grp.getgrgid(pwd.getpwnam(user).pw_gid)
    except KeyError:
        raise NodeError(f"there is no user {user!r} with a group: set condor_health_user") from None
