"""What a node's ad says about its health, and nodes grouped by what is wrong with them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from .ads import Ad, text, whole

# Gravest first.
Health = Literal[
    "closed", "silent", "missing", "would_close", "no_probe", "refusing", "warning", "healthy"
]
HEALTHS: tuple[Health, ...] = get_args(Health)
# Watched by a probe that finds no reason to close them.
IN_SERVICE: tuple[Health, ...] = ("refusing", "warning", "healthy")

# In observe mode the gate stays open without a heartbeat, so only its age tells.
_SILENT_AFTER = 60
UNREMARKABLE = (
    'NODE_IS_HEALTHY =?= true && NodeHealthStatus =?= "ok" && NodeHealthOk =?= true'
    ' && NodeHealthRefusal =?= "" && NodeHealthOverride =?= "" && NodeHealthWouldClose =!= true'
    f" && NodeHealthGate =?= true && MyCurrentTime - NodeHealthBeat < {_SILENT_AFTER}"
)
ATTRIBUTES = (
    "MyCurrentTime",
    "NODE_IS_HEALTHY",
    "NodeHealthAction",
    "NodeHealthBeat",
    "NodeHealthCause",
    "NodeHealthGate",
    "NodeHealthOk",
    "NodeHealthOverride",
    "NodeHealthReason",
    "NodeHealthRefusal",
    "NodeHealthSince",
    "NodeHealthStatus",
    "NodeHealthWarning",
    "NodeHealthWouldClose",
    "Offline",
    "StartError",
)


@dataclass(frozen=True)
class Verdict:
    health: Health = "healthy"
    cause: str = ""
    reason: str = ""
    since: int | None = None
    takes_jobs: bool = True


@dataclass(frozen=True)
class Node:
    name: str
    verdict: Verdict
    # None for a node that has vanished.
    cores: int | None
    cluster: str = ""
    rack: str = ""

    @property
    def cores_lost(self) -> int | None:
        return 0 if self.verdict.takes_jobs else self.cores

    def row(self) -> dict[str, object]:
        return {
            "node": self.name,
            "health": self.verdict.health,
            "cause": self.verdict.cause,
            "reason": self.verdict.reason,
            "since": self.verdict.since,
            "cores": self.cores,
            "cores_lost": self.cores_lost,
            "cluster": self.cluster,
            "rack": self.rack,
        }


@dataclass(frozen=True)
class Problem:
    health: Health
    cause: str
    nodes: list[Node]

    @property
    def cores_lost(self) -> int:
        return sum(node.cores_lost or 0 for node in self.nodes)

    @property
    def since(self) -> int | None:
        return min((node.verdict.since for node in self.nodes if node.verdict.since), default=None)

    @property
    def reason(self) -> str:
        return Counter(node.verdict.reason for node in self.nodes).most_common(1)[0][0]

    def row(self) -> dict[str, object]:
        return {
            "health": self.health,
            "cause": self.cause,
            "reason": self.reason,
            "since": self.since,
            "cores_lost": self.cores_lost,
            "nodes": [node.name for node in self.nodes],
        }


def judge(ad: Ad) -> Verdict:
    """The verdict on a slot's ad, in which an attribute that is undefined has the value None."""
    if ad.get("Offline") is True:
        return Verdict("missing", "node:offline", "the node is hibernating", takes_jobs=False)
    if "NodeHealthGate" not in ad:
        reason = "no health probe is installed: apply the condor_health role"
        return Verdict("no_probe", "probe:absent", reason)

    cause, since = text(ad, "NodeHealthCause"), whole(ad, "NodeHealthSince") or None
    reason = text(ad, "NodeHealthReason")
    shut, passing = ad.get("NODE_IS_HEALTHY") is False, ad.get("NodeHealthOk") is not False
    if _is_silent(ad, shut, passing):
        reason = "the health probe is silent: see systemctl status condor-health on the node"
        beat = whole(ad, "NodeHealthBeat") or None
        return Verdict("silent", "probe:silent", reason, beat, takes_jobs=not shut)
    if not passing:
        return Verdict("closed", cause, reason, since, takes_jobs=False)
    if shut:
        reason = text(ad, "StartError") or "the site's own NODE_IS_HEALTHY is false"
        return Verdict("closed", "site:unhealthy", reason, takes_jobs=False)
    if ad.get("NodeHealthWouldClose") is True:
        return Verdict("would_close", cause, reason, since)
    if refusal := text(ad, "NodeHealthRefusal"):
        return Verdict("refusing", cause, refusal, since)
    warning, override = text(ad, "NodeHealthWarning"), text(ad, "NodeHealthOverride")
    if override or ad.get("NodeHealthStatus") != "ok":
        words = filter(None, (reason or warning, override and f"override: {override}"))
        cause = cause or ("admin:override" if override else "probe:unknown")
        return Verdict("warning", cause, "; ".join(words), since)
    return Verdict()


def _is_silent(ad: Ad, shut: bool, passing: bool) -> bool:
    """The heartbeat is long overdue, or the gate has stopped following the probe's verdict."""
    # A peaceful shutdown cuts the startd off from the probe while the last jobs finish.
    if shut and ad.get("NodeHealthAction") == "shutdown":
        return False
    beat = whole(ad, "NodeHealthBeat")
    if not beat or whole(ad, "MyCurrentTime") - beat >= _SILENT_AFTER:
        return True
    return (shut and ad["NodeHealthGate"] is not True) if passing else not shut


def count_by_health(nodes: Iterable[Node]) -> dict[Health, int]:
    counts = Counter(node.verdict.health for node in nodes)
    return {health: counts[health] for health in HEALTHS}


def problems(nodes: Iterable[Node]) -> list[Problem]:
    """One entry for each cause: the gravest first, then the one on most nodes."""
    grouped: dict[tuple[Health, str], list[Node]] = defaultdict(list)
    for node in nodes:
        if node.verdict.health != "healthy":
            grouped[node.verdict.health, node.verdict.cause].append(node)
    return sorted(
        (Problem(health, cause, members) for (health, cause), members in grouped.items()),
        key=lambda problem: (HEALTHS.index(problem.health), -len(problem.nodes), problem.cause),
    )
