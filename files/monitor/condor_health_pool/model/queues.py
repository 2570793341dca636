"""The schedds' queues, counted by the traits that admins ask about."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from condor_health.common.ad_values import Ad, text, whole

from ..query.ads import plain
from ..query.pool import Pool

# As in condor_q's totals, a job that is sending its output back is still running.
_STATE_OF = {
    1: "idle",
    2: "running",
    3: "removed",
    4: "completed",
    5: "held",
    6: "running",
    7: "suspended",
}
STATES = ("running", "idle", "held", "suspended", "completed", "removed")
ATTRIBUTES = (
    "AccountingGroup",
    "AcctGroup",
    "CpusProvisioned",
    "JobStatus",
    "Owner",
    "RemoteHost",
    "RequestCpus",
    "x509UserProxyVOName",
    "x509userproxysubject",
)


class Traits(NamedTuple):
    state: str
    user: str
    group: str
    vo: str
    dn: str
    cores: int
    node: str
    schedd: str = ""

    @classmethod
    def from_ad(cls, ad: Ad) -> Traits:
        accounting = text(ad, "AccountingGroup").partition("@")[0]
        return cls(
            state=_STATE_OF.get(whole(ad, "JobStatus"), "idle"),
            user=text(ad, "Owner"),
            # AccountingGroup is GROUP.USER, and is all that a submit transform may have set.
            group=text(ad, "AcctGroup") or accounting.rpartition(".")[0] or accounting,
            vo=text(ad, "x509UserProxyVOName"),
            dn=text(ad, "x509userproxysubject"),
            # A request may depend on the machine, and then only the slot tells.
            cores=max(1, whole(ad, "RequestCpus", whole(ad, "CpusProvisioned"))),
            node=text(ad, "RemoteHost").rpartition("@")[2].lower(),
        )


@dataclass(frozen=True)
class Queues:
    by_schedd: Mapping[str, Counter[Traits]]
    errors: Mapping[str, str]

    def jobs(self) -> Iterator[tuple[Traits, int]]:
        for schedd, counts in self.by_schedd.items():
            for traits, count in counts.items():
                yield traits._replace(schedd=schedd), count

    def totals(self, min_cores: int = 1) -> dict[str, int]:
        return tally(entry for entry in self.jobs() if entry[0].cores >= min_cores)

    def rows(self, trait: str) -> list[dict[str, Any]]:
        """A tally for each value of the trait: the busiest first, or in order of size."""
        grouped: dict[Any, list[tuple[Traits, int]]] = defaultdict(list)
        if trait == "schedd":
            grouped.update({schedd: [] for schedd in self.by_schedd})
        for traits, count in self.jobs():
            if traits.node or trait != "node":
                grouped[getattr(traits, trait)].append((traits, count))
        rows = [{trait: value, **tally(grouped[value])} for value in sorted(grouped)]
        if trait == "cores":
            return rows
        return sorted(rows, key=lambda row: (-row["running_cores"], -row["total"]))


def tally(jobs: Iterable[tuple[Traits, int]]) -> dict[str, int]:
    counts = dict.fromkeys((*STATES, "total", "running_cores"), 0)
    for traits, count in jobs:
        counts[traits.state] += count
        counts["total"] += count
        if traits.state == "running":
            counts["running_cores"] += count * traits.cores
    return counts


def read_queues(pool: Pool, names: Sequence[str] = (), constraint: str = "true") -> Queues:
    return Queues(*pool.ask_schedds(partial(_count, constraint), names))


def _count(constraint: str, schedd: Any) -> Counter[Traits]:
    counts: Counter[Traits] = Counter()

    def add(classad: Any) -> None:
        counts[Traits.from_ad(plain(classad, ATTRIBUTES))] += 1

    # With a callback, a queue of any length is never in memory at once.
    schedd.query(constraint, list(ATTRIBUTES), callback=add)
    return counts
