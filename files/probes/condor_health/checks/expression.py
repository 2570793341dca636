from __future__ import annotations

from pathlib import Path
from typing import ClassVar

from .. import values
from ..check import Check
from ..options import Option, optional
from ..programs import run_program
from ..result import Finding, Result, fail, not_present, ok, unknown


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

    def __init__(self, /, **given: object) -> None:
        super().__init__(**given)
        self._address_file: Path | None = None

    def collect(self) -> list[str]:
        """One word for each slot."""
        rule = f"({self.fail_if.text})"
        # A string from the ad never reaches the output: as a condition, it is an error.
        answer = f'ifThenElse(DynamicSlot =?= true, "dynamic", ifThenElse({rule}, "yes", "no"))'
        return self._ask("condor_status", "-direct", self._address(), "-af", answer).split()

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

    def _address(self) -> str:
        if self._address_file is None:
            self._address_file = Path(self._ask("condor_config_val", "STARTD_ADDRESS_FILE").strip())
        try:
            address = self._address_file.read_text().partition("\n")[0].strip()
        except OSError:
            address = ""
        if not address.startswith("<"):
            file, self._address_file = self._address_file, None
            raise Finding(unknown("no_startd", f"{file} names no startd: start HTCondor"))
        return address

    def _ask(self, *argv: str) -> str:
        try:
            completed = run_program(argv, self.timeout)
        except FileNotFoundError:
            raise Finding(not_present(f"{argv[0]} is not on the PATH: install HTCondor")) from None
        if completed.timed_out:
            raise Finding(self.timed_out())
        if completed.status:
            cause = completed.stderr.strip().partition("\n")[0]
            message = f"cannot ask the startd ({cause:.200}): check that HTCondor runs"
            raise Finding(unknown("no_startd", message))
        return completed.stdout
