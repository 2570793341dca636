"""The pool-wide brake: a fault that many nodes share is not cured by acting on each."""

from __future__ import annotations

from contextlib import suppress

from ..common.classad import quote
from ..common.slots import FIRST_SLOTS
from ..system.tools import NodeError, output

# In a pool-wide fault every node asks at once, so each takes a sample, not the whole pool.
SAMPLE_SIZE = 1000


def share_of_other_nodes(constraint: str, timeout: float) -> float | None:
    """The percentage whose ad matches `constraint`; None if the collector cannot be asked."""
    return share_in(ask_collector(constraint, timeout))


def ask_collector(constraint: str, timeout: float) -> str:
    """A line for each node: whether it is this one, and whether it matches. Empty on failure."""
    with suppress(NodeError):
        host = output("condor_config_val", "FULL_HOSTNAME", timeout=timeout).strip()
        query = ["condor_status", "-limit", str(SAMPLE_SIZE), "-constraint", FIRST_SLOTS]
        columns = [f"Machine == {quote(host)}", f"({constraint}) =?= true"]
        return output(*query, "-af", *columns, timeout=timeout)
    return ""


def share_in(answer: str) -> float | None:
    rows = [line.split() for line in answer.splitlines()]
    others = [row[1:] == ["true"] for row in rows if row[:1] == ["false"]]
    if others:
        return 100 * sum(others) / len(others)
    # A collector that knows no node at all has just restarted, and cannot tell.
    return 0.0 if any(row[:1] == ["true"] for row in rows) else None


def shows_fault_of(check: str) -> str:
    """A constraint for nodes on which the check of this name has failed, with whatever code."""
    pattern = "(^|,)" + check.replace(".", "[.]") + ":"
    return f"regexp({quote(pattern)}, NodeHealthFaults)"
