from __future__ import annotations

from typing import ClassVar

from .. import values
from ..common.classad import Expression
from ..options import Option
from ..result import Result, Value, fail, unknown, warn, worst
from ._shared.ipmi import IpmiCheck, has_bmc, tool_error

_DISK = ("Drive Fault",)
_POWER_AND_COOLING = (
    "Power Overload",
    "Power Interlock",
    "Main Power Fault",
    "Power Control Fault",
    "Cooling/Fan Fault",
)
_GROUPS = {"DiskFault": _DISK, "PowerAndCoolingFault": _POWER_AND_COOLING}
_FAULTS = (*_DISK, *_POWER_AND_COOLING)
_INTRUSION = "Chassis Intrusion"
_STATES = {"true": True, "active": True, "false": False, "inactive": False}


class Chassis(IpmiCheck):
    """The BMC reports no drive, power or cooling fault (`ipmitool chassis status`).

    Publishes `DiskFault`, `PowerAndCoolingFault` and a `...Msg` for each. While the BMC cannot be
    read, the two are undefined and the messages say why. An opened case only warns. On by default
    where the node has a BMC.
    """

    arguments = ("chassis", "status")
    # The driver gives up on a silent BMC after 30 s.
    defaults: ClassVar = {"interval": 15, "timeout": 20}

    ignore = Option(
        values.list_of(values.one_of(*_FAULTS, _INTRUSION)),
        "Lines to disregard, for a BMC that always sets them.",
        (),
    )

    @classmethod
    def detect(cls) -> dict[str, dict[str, object]]:
        return {"chassis": {}} if has_bmc() else {}

    def judge(self, output: str) -> Result:
        states = {**parse_states(output), **dict.fromkeys(self.ignore, False)}
        findings = []
        if states.get("Drive Fault"):
            message = "the BMC reports Drive Fault: find the failed disk and replace it"
            findings.append(fail("drive_fault", message, nature="device"))
        if faults := _true_ones(states, _POWER_AND_COOLING):
            message = f"the BMC reports {faults}: check the power supplies and fans"
            findings.append(fail("power_or_cooling", message))
        if absent := [name for name in _FAULTS if name not in states]:
            message = f"ipmitool's output lacks {', '.join(absent)}: run `ipmitool chassis status`"
            findings.append(tool_error(output) or unknown("unreadable", message))
        elif states.get(_INTRUSION):
            message = "the BMC reports Chassis Intrusion: close the case and reset the sensor"
            findings.append(warn("intrusion", message))
        result = worst(findings, "the BMC reports no fault")
        return result.publishing(_attributes(states, result.message))

    def run(self) -> Result:
        result = super().run()
        return result if result.attributes else _unread(result)

    def timed_out(self) -> Result:
        return _unread(super().timed_out())


def parse_states(output: str) -> dict[str, bool]:
    names = {name.lower(): name for name in (*_FAULTS, _INTRUSION)}
    states: dict[str, bool] = {}
    for line in output.lower().splitlines():
        label, _, word = (" ".join(part.split()) for part in line.partition(":"))
        if label in names and word in _STATES:
            states[names[label]] = states.get(names[label]) or _STATES[word]
    return states


def _true_ones(states: dict[str, bool], names: tuple[str, ...]) -> str:
    return ", ".join(name for name in names if states.get(name))


def _attributes(states: dict[str, bool], why_unread: str) -> dict[str, Value]:
    attributes: dict[str, Value] = {}
    for attribute, names in _GROUPS.items():
        faults = _true_ones(states, names)
        known = bool(faults) or all(name in states for name in names)
        attributes[attribute] = bool(faults) if known else Expression("undefined")
        attributes[f"{attribute}Msg"] = faults if known else why_unread
    return attributes


def _unread(result: Result) -> Result:
    return result.publishing(_attributes({}, result.message))
