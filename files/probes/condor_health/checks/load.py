from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path

from .. import values
from ..check import Check
from ..options import ConfigError, Option, optional
from ..result import Result, fail, ok, unknown
from ..system.sysfs import count_cpus

LOADAVG = Path("/proc/loadavg")
_MINUTES = (1, 5, 15)


class Load(Check):
    """The load average is at most `cpus` times `factor`.

    The one-minute average is what HTCondor calls `TotalLoadAvg`. Publishes `CpuIsOversubscribed`
    and `CpuIsOversubscribedMsg`. By default it is on, and only warns: jobs that wait for a slow
    file server raise the load of healthy nodes too.
    """

    judges_text = True

    factor = Option(
        values.number, "The load allowed for each CPU. A `max_` limit replaces the default.", 1.2
    )
    cpus = optional(
        values.number, "The role sets HTCondor's `TotalCpus`. Unset: the CPUs that are online."
    )
    max_1m = optional(values.number, "Fails when the 1-minute average reaches this.")
    max_5m = optional(values.number, "Fails when the 5-minute average reaches this.")
    max_15m = optional(values.number, "Fails when the 15-minute average reaches this.")
    max_per = Option(
        values.one_of("node", "core", "thread"),
        "What the `max_` limits count for: the node, each physical core or each logical CPU.",
        "node",
    )

    def validate(self) -> None:
        for key in ("factor", "cpus", "max_1m", "max_5m", "max_15m"):
            if getattr(self, key) is not None and getattr(self, key) <= 0:
                raise ConfigError(f"{key} must be above 0")

    @classmethod
    def detect(cls) -> dict[str, dict[str, object]]:
        return {"load": {"on_fail": "warn"}}

    def collect(self) -> str:
        return LOADAVG.read_text()

    def judge(self, loadavg: str) -> Result:
        try:
            one, five, fifteen = map(values.number, loadavg.split()[:3])
        except ValueError:
            return unknown("unreadable", f"{loadavg!r:.60} is not the text of /proc/loadavg")
        excess = self._excess((one, five, fifteen))
        message = f"{excess}: look for jobs that use more CPUs than they asked for"
        result = fail("overloaded", message, nature="pressure") if excess else ok("load is normal")
        return result.publishing(
            {"CpuIsOversubscribed": bool(excess), "CpuIsOversubscribedMsg": excess}
        )

    @cached_property
    def _scale(self) -> int:
        counted = 1 if self.max_per == "node" else count_cpus()[f"{self.max_per}s"]
        return counted or os.cpu_count() or 1

    def _excess(self, averages: tuple[float, float, float]) -> str:
        limits = (self.max_1m, self.max_5m, self.max_15m)
        for minutes, average, each in zip(_MINUTES, averages, limits):
            if each is not None and average >= (limit := each * self._scale):
                return f"the {minutes}-minute load is {average:g}, and must stay under {limit:g}"
        cpus = self.cpus or os.cpu_count() or 1
        # Rounded, as 3 * 1.2 falls just short of 3.6.
        allowed = round(cpus * self.factor, 6)
        if ("factor" in self.given or not any(limits)) and averages[0] > allowed:
            return f"the load is {averages[0]:g}, over {self.factor:g} times the {cpus:g} CPUs"
        return ""
