"""The monitoring-plugins conventions: states, thresholds and performance data."""

from __future__ import annotations

import argparse
import math
import re
from dataclasses import dataclass
from enum import IntEnum

from condor_health.common.classad import printable

_LONGEST_MESSAGE = 900


class State(IntEnum):
    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3


@dataclass(frozen=True)
class Outcome:
    state: State
    message: str
    perfdata: str = ""

    def line(self, check: str) -> str:
        # A bar would start the performance data, and Nagios cuts long lines before reading them.
        message = printable(self.message).replace("|", "/")[:_LONGEST_MESSAGE]
        perfdata = f" | {self.perfdata}" if self.perfdata else ""
        return f"CONDOR {check.upper()} {self.state.name} - {message}{perfdata}"


@dataclass(frozen=True)
class Minimum:
    """The least that is acceptable: a count, or a percentage of the whole."""

    amount: float
    percent: bool = False

    def of(self, whole: int) -> int:
        return math.ceil(round(self.amount * whole / 100, 6) if self.percent else self.amount)


def minimum(text: str) -> Minimum:
    """10, the Nagios range 10:, or 90%."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d{1,9})?)\s*(%?):?", text.strip())
    if not match or (match[2] and float(match[1]) > 100):
        raise argparse.ArgumentTypeError(f"{text!r:.80} is not a minimum such as 10, 10: or 90%")
    return Minimum(float(match[1]), bool(match[2]))


def at_least(
    message: str, label: str, value: int, whole: int, warning: Minimum, critical: Minimum
) -> Outcome:
    """None at all is always CRITICAL, since any percentage of an empty pool is met."""
    low, lowest = warning.of(whole), max(1, critical.of(whole))
    state = State.CRITICAL if value < lowest else State.WARNING if value < low else State.OK
    return Outcome(state, message, f"{label}={value};{low}:;{lowest}:;0;{whole}")


def at_most(
    message: str, label: str, seconds: float, warning: float | None, critical: float | None
) -> Outcome:
    state = State.OK
    for limit, graver in ((warning, State.WARNING), (critical, State.CRITICAL)):
        if limit is not None and seconds > limit:
            state = graver
    limits = ";".join("" if limit is None else _decimal(limit) for limit in (warning, critical))
    return Outcome(state, message, f"{label}={_decimal(seconds)}s;{limits};0")


def _decimal(value: float) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".")
