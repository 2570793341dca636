from __future__ import annotations

from typing import ClassVar

from .. import values
from ..check import Check
from ..condor.config import Config
from ..condor.startd import Startd
from ..options import Option, optional
from ..result import Finding, Result, fail, not_present, ok, unknown
from ..system.tools import NodeError, TimedOut


class ExpressionCheck(Check):
    """A site's own rule over the machine ad is not true.

    Asks the local startd, and fails if `fail_if` is true on any static or partitionable slot.
    Dynamic slots are left out, as they describe one job's share. In a partitionable slot,
    `Memory`, `Cpus` and `Disk` are what is left: use `TotalMemory` and the like. The result is
    `unknown` while the startd is down, or if no slot gives true or false.

    Each run starts `condor_status`, so join many rules with `||` or give them a long `interval`.
    """

    defaults: ClassVar = {"interval": 30}

    fail_if = Option(values.expression, "The fault, such as `TotalDisk < 1000000`.")
    message = optional(values.text, "What is wrong, and what to do. Unset: the expression.")

    _startd: Startd | None = None

    def collect(self) -> list[str]:
        """One word for each slot."""
        rule = f"({self.fail_if.text})"
        # A string from the ad never reaches the output: as a condition, it is an error.
        answer = f'ifThenElse(DynamicSlot =?= true, "dynamic", ifThenElse({rule}, "yes", "no"))'
        try:
            # Kept only after an answer, as the address file may have moved.
            startd, self._startd = self._startd or Startd(Config(), self.timeout), None
            answers, self._startd = startd.query("-af", answer).split(), startd
        except NodeError as error:
            raise Finding(self._excuse(error)) from None
        return answers

    def judge(self, answers: list[str]) -> Result:
        rule = self.fail_if.text
        if "yes" in answers:
            return fail("matched", self.message or f"{rule} is true")
        if "no" in answers:
            return ok(f"{rule} is false")
        if "undefined" in answers:
            return unknown("undefined", f"{rule} is undefined: check its attributes' names")
        if "error" in answers:
            return unknown("not_boolean", f"{rule} is neither true nor false: check its types")
        return unknown("no_startd", "the startd lists no slot: see its log")

    def timed_out(self) -> Result:
        return unknown("timeout", f"the startd gave no answer in {self.timeout:g} s: see its log")

    def _excuse(self, error: NodeError) -> Result:
        if isinstance(error, TimedOut):
            return self.timed_out()
        if isinstance(error.__cause__, FileNotFoundError):
            return not_present(f"{error}: install HTCondor")
        cause = str(error).partition("\n")[0]
        message = f"cannot ask the startd ({cause:.200}): check that HTCondor runs"
        return unknown("no_startd", message)
