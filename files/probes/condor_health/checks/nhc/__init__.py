from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import ClassVar

from ... import values
from ...check import Check
from ...options import ConfigError, optional
from ...result import Finding, Result, fail, unknown, worst
from ...system.ownership import require_trusted
from .bash import DEFAULT_CONF, INSTALLED_SCRIPTS, Report, Run, run_lines
from .conf import Line, parse_line, read_conf


class Nhc(Check):
    """The lines of an NHC (LBNL Node Health Check) configuration pass.

    Each run sources the scripts afresh and runs the lines whose mask matches this host, as root,
    up to the first that calls `die` or returns non-zero. Files that others can write are refused.
    NHC itself is needed only for its built-in checks. See [Moving from NHC](nhc.md).
    """

    conf = optional(values.absolute_path, f"The configuration. Unset, it is `{DEFAULT_CONF}`.")
    lines = optional(values.list_of(values.text), "`MASK || COMMAND` lines, in place of `conf`.")
    scripts_dir = optional(
        values.absolute_path,
        f"A folder of `*.nhc` files, sourced after any in `{INSTALLED_SCRIPTS}`.",
    )

    defaults: ClassVar[Mapping[str, object]] = {"interval": 60}
    as_root: ClassVar[bool] = True

    def validate(self) -> None:
        if self.conf and self.lines is not None:
            raise ConfigError("give either conf or lines")
        for line in self._inline():
            if not line.mask:
                raise ConfigError(f"lines: {line.command!r:.80} {line.problem}")

    def preflight(self) -> None:
        run = self._run(inspect_only=True)
        problems = [result.message for result in self._findings(run) if result.status == "unknown"]
        if problems:
            raise ConfigError("; ".join(problems))

    def collect(self) -> Run:
        try:
            return self._run(inspect_only=False)
        except ConfigError as error:
            raise Finding(unknown("cannot_load", str(error))) from None

    def judge(self, run: Run) -> Result:
        started = sum(report.kind == "started" for report in run.reports())
        return worst(self._findings(run), f"lines that passed: {started}")

    def _inline(self) -> list[Line]:
        parsed = (parse_line(number, text) for number, text in enumerate(self.lines or (), 1))
        return [line for line in parsed if line]

    def _run(self, *, inspect_only: bool) -> Run:
        conf = self.conf or DEFAULT_CONF
        if self.lines is None:
            require_trusted(conf)
        lines = read_conf(conf) if self.lines is None else self._inline()
        return run_lines(lines, conf, self.scripts_dir, self.timeout, inspect_only=inspect_only)

    def _findings(self, run: Run) -> Iterator[Result]:
        reports = run.reports()
        # A line that lacks a function says nothing about the node, whatever else it reports.
        incomplete = {report.line for report in reports if report.kind == "missing"}
        for report in reports:
            if report.kind == "missing" or report.line not in incomplete:
                yield from self._finding(report)
        place = self._place(reports[-1].line if reports else None)
        if run.completed.timed_out:
            yield unknown("timeout", f"no answer in {self.timeout:g} s from {place}")
        elif run.completed.flooded or run.completed.status < 0:
            yield unknown("check_error", f"the shell was killed at {place}")
        elif run.completed.status and not any(r.kind in ("died", "returned") for r in reports):
            yield fail("failed", f"{place} exited with {run.completed.status}")
        for line in run.lines:
            if line.problem:
                yield unknown("bad_line", f"{self._place(line)} {line.problem}")

    def _finding(self, report: Report) -> Iterator[Result]:
        place = self._place(report.line)
        if report.kind == "died":
            yield fail("failed", report.text.strip() or f"{place} called die")
        elif report.kind == "returned":
            yield fail("failed", f"{place} returned {report.text}")
        elif report.kind == "unparsable":
            advice = "look for open quotes and Windows line ends"
            yield unknown("bad_line", f"{report.text or place} is not valid shell: {advice}")
        elif report.kind == "harmful":
            message = f"{place} would take HTCondor's jobs for rogue processes, and is not run"
            yield unknown("bad_line", f"{message}: remove it")
        elif report.kind == "missing":
            message = f"{report.text} exists nowhere, but {place} needs it"
            yield unknown("no_such_check", f"{message}: install NHC or the script that defines it")

    def _place(self, line: Line | None) -> str:
        if line is None:
            return "a script that is being sourced"
        source = f" of {self.conf or DEFAULT_CONF}" if self.lines is None else ""
        return f"line {line.number}{source} ({line.command:.200})"
