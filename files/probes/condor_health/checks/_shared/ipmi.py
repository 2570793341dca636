"""What the checks that ask the BMC through ipmitool share."""

from __future__ import annotations

import re
from pathlib import Path

from ...result import Finding, Result, not_present, unknown
from .tool_check import ToolCheck

DEVICES = (Path("/dev/ipmi0"), Path("/dev/ipmi/0"), Path("/dev/ipmidev/0"))
# The firmware's record of a BMC stays when a dead BMC makes the driver drop its device.
FIRMWARE_RECORD = Path("/sys/firmware/dmi/entries/38-0")

_NO_DEVICE = "Could not open device"
_SILENT = re.compile(
    r"^[^|\n]*(No data available|No (valid )?response|Unable to (establish|send)|Error sending"
    r"|Get [\w ]+ command failed|Timeout|timed out|Node busy|Device or resource busy)[^|\n]*$",
    re.IGNORECASE | re.MULTILINE,
)
_RESET = "reset it with `ipmitool mc reset cold`"


def has_device() -> bool:
    return any(device.exists() for device in DEVICES)


def has_bmc() -> bool:
    return has_device() or FIRMWARE_RECORD.exists()


def no_permission() -> Result:
    message = "no permission to read the BMC: set condor_health_ipmi_access to sudo or udev"
    return unknown("no_permission", message)


def tool_error(output: str) -> Result | None:
    """The cause, if ipmitool complained. Ask only when the output lacks what was wanted."""
    if re.search(r"Permission denied|Insufficient privilege|a password is required", output):
        return no_permission()
    if _NO_DEVICE in output:
        return not_present(
            "no BMC found: load the ipmi_si and ipmi_devintf modules, or disable this check"
        )
    if complaint := _SILENT.search(output):
        return unknown(
            "timeout", f"the BMC does not answer ({complaint[0].strip():.100}): {_RESET}"
        )
    return None


class IpmiCheck(ToolCheck):
    tool = "ipmitool"
    privilege = "ipmi"

    def collect(self) -> str:
        output = super().collect()
        # ipmitool says "No such file" both for a missing device and for a forbidden one.
        if _NO_DEVICE in output and has_device() and not self.sudo:
            raise Finding(no_permission())
        return output

    def timed_out(self) -> Result:
        return unknown("timeout", f"the BMC gave no answer in {self.timeout:g} s: {_RESET}")
