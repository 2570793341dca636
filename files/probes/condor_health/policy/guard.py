"""Attributes that keep the verdict in force when the config or a drain does not. Pure.

What the probe's ad sets wins over the config, over a drain and over condor_update_machine_ad.
"""

from __future__ import annotations

from ..common.classad import Source
from ..common.gate import GATE
from ..condor.audit import Audit
from .verdict import Verdict


def guard(audit: Audit, verdict: Verdict, *, last: bool = False) -> dict[str, object]:
    """The `last` ad of a probe that stops stays in force for as long as that is away."""
    attributes: dict[str, object] = {"NodeHealthUngated": audit.ungated}
    if not audit.gate:
        return attributes
    if verdict.turns_jobs_away or audit.lost:
        attributes[GATE] = Source(audit.gate)
    if verdict.closed and audit.shared_flag:
        attributes["NODE_IS_HEALTHY"] = Source(f"MY.{GATE} =?= true")
    # Where silence leaves the node open, it would only keep the site's START from changing.
    pointless = last and audit.fail_open and not verdict.turns_jobs_away
    if _needs_start(audit, verdict) and not pointless:
        attributes["Start"] = Source(f"({_own_start(audit)}) && MY.{GATE}")
    return attributes


def _needs_start(audit: Audit, verdict: Verdict) -> bool:
    # Sent before it is needed, it leaves no moment in which a reconfig or a drain opens the node.
    # A dead probe's last ad would pin the site's START, so not where silence reopens the node.
    if verdict.holds or (verdict.closed and not audit.fail_open):
        return True
    # Our Start would hide a policy that the audit has yet to see.
    if not verdict.closed and not (audit.drain_start if audit.drain else audit.start):
        return False
    return audit.lost


def _own_start(audit: Audit) -> str:
    """What Start would be without ours. A drain that the audit has not seen takes no job."""
    draining = "undefined"
    if audit.drain_start:
        same_drain = f"MY.LastDrainStartTime =?= {audit.drain}"
        draining = f"ifThenElse({same_drain}, {audit.drain_start}, undefined)"
    return f"ifThenElse(MY.Draining =?= true, {draining}, {audit.start or 'undefined'})"
