"""Runs the rule over a saved history, on the records' own clock."""

from __future__ import annotations

import time
from dataclasses import replace

from ...result import Result, unknown
from .findings import result_of
from .limits import Limits, World
from .records import parse_jobs
from .rule import Rule
from .tally import Tally


class _Transcript(World):
    def __init__(self) -> None:
        self.steps: list[str] = []
        self._canary_noted = False

    def canary(self, now: float) -> str:
        if not self._canary_noted:
            self.note(now, "a streak of fast failures: the canary runs, and is taken to pass")
        self._canary_noted = True
        return ""

    def note(self, now: float, decision: str) -> None:
        self._canary_noted = False
        self.steps.append(f"{time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(now))}  {decision}")


def replay(history: str, limits: Limits) -> Result:
    jobs = parse_jobs(f"{history}\n".encode())
    if not jobs:
        return unknown("no_records", "this holds no complete job record of a STARTD_HISTORY file")
    transcript, tally = _Transcript(), Tally()
    rule = Rule(replace(limits, brake_wait=0), transcript)
    # condor_history prints the newest first.
    for job in sorted(jobs, key=lambda job: job.ended):
        tally.add(job)
        rule.finished(job)
    now = max(job.ended for job in jobs)
    summary = f"{tally.total[0]:.0f} jobs finished, of which {tally.total[1]:.0f} failed"
    result = result_of(rule, now, 0, summary).publishing(tally.attributes())
    return replace(result, steps=tuple(transcript.steps))
