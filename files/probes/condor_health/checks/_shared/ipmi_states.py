"""How grave the states and events are that the IPMI specification names, in ipmitool's words."""

from __future__ import annotations

import re

from ...result import Status

# Good news that contains an alarming word.
_HARMLESS = (
    r"failure deasserted|limit not exceeded|parity check in progress|log area reset"
    r"|(lower .* going high|upper .* going low)"
)
_GRAVE = (
    r"ierr|thermal trip|frb\d|uncorrectable|unrecoverable|non-recoverable|critical overtemp"
    r"|(upper|lower|transition to) critical|drive fault|in failed array|insufficient resources"
    r"|fatal|pci [ps]err|\bparity|system hardware failure|no (usable )?system memory"
)
# A failed power supply is here because a node that still runs has another.
_NOTABLE = (
    r"fail|fault|error|non-critical|correctable|ac lost|out-of-range|redundancy (lost|degraded)"
    r"|non-redundant|degraded|limit exceeded|performance lags|intrusion|throttled|critical array"
    r"|rebuild|memory device disabled|log (almost )?full|critical stop|nmi|bus timeout|mismatch"
    r"|timer expired|^low$"
)


def gravity(state: str) -> Status:
    text = state.strip().lower()
    if re.search(_HARMLESS, text):
        return "ok"
    if re.search(_GRAVE, text):
        return "fail"
    return "warn" if re.search(_NOTABLE, text) else "ok"
