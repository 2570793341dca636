"""Every execute node: those the collector knows, and those it should know."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from condor_health.common.ad_values import Ad, text, whole
from condor_health.common.slots import (
    FIRST_SLOTS,
    MAY_HAVE_OBSTACLE,
    NO_JOB_STARTS,
    SOURCES,
    source_key,
)

from ..errors import NoAnswer
from ..query.ads import as_written, bindings, plain, quote
from ..query.pool import Pool, query
from ..query.settings import Place
from . import judging
from .health import HEALTHS, Node, Verdict

_IDENTITY = ("Name", "Machine", "TotalCpus", "NodeHealthVersion")
_NO_STARTD = "condor_master runs but its startd is not in the collector: see the node's StartLog"
_VANISHED = "not in the collector: check that the node is up and runs HTCondor"


def read_nodes(pool: Pool) -> list[Node]:
    """In natural order of their names. Raises NoAnswer rather than give an empty pool."""
    expected = pool.settings.nodes
    startds = read_startds(pool)
    if not startds and not expected:
        raise NoAnswer("the collector knows no execute node: it may have just started")
    nodes, absent = present_nodes(startds, expected)
    if absent:
        masters = pool.ads("Master", ["Machine", "DetectedCpus"])
        nodes += missing_nodes(absent, masters, {node.name for node in nodes})
    return sorted(nodes, key=lambda node: natural_key(node.name))


def read_startds(pool: Pool) -> list[tuple[Ad, Verdict]]:
    """Most nodes are healthy, and the collector can tell so without sending the details."""
    everyone, remarkable = pool.ask_collector(_presumed_healthy, _remarkable)
    return list({_startd_of(ad): (ad, verdict) for ad, verdict in everyone + remarkable}.values())


def _presumed_healthy(collector: Any) -> list[tuple[Ad, Verdict]]:
    healthy = Verdict()
    return [(ad, healthy) for ad in query(collector, "Startd", _IDENTITY, FIRST_SLOTS)]


def _remarkable(collector: Any) -> list[tuple[Ad, Verdict]]:
    values = list(dict.fromkeys([*_IDENTITY, *judging.ATTRIBUTES]))
    constraint = (
        f"DynamicSlot =!= true && (({MAY_HAVE_OBSTACLE}) =?= true"
        f" || (SlotID =?= 1 && (({judging.UNREMARKABLE}) =!= true || Offline =?= true)))"
    )
    no_job_starts = bindings("classad2").ExprTree(NO_JOB_STARTS)
    by_startd: dict[str, list[Ad]] = defaultdict(list)
    for classad in collector.query(bindings().AdType.Startd, constraint, [*values, *SOURCES]):
        ad = plain(classad, values)
        ad |= {source_key(name): as_written(classad, name) for name in SOURCES}
        ad[NO_JOB_STARTS] = no_job_starts.eval(classad) is True
        if "NodeHealthGate" in classad:
            ad.setdefault("NodeHealthGate", None)
        by_startd[_startd_of(ad)].append(ad)
    startds = []
    for ads in by_startd.values():
        first, *further = sorted(ads, key=lambda ad: whole(ad, "SlotID"))
        startds.append(({key: first.get(key) for key in _IDENTITY}, judging.judge(first, further)))
    return startds


def _startd_of(ad: Ad) -> str:
    """A slot is named SLOT@HOST, or SLOT@STARTD@HOST where a host has several startds."""
    return text(ad, "Name").split("@", 1)[-1]


def present_nodes(
    startds: Iterable[tuple[Ad, Verdict]], expected: Mapping[str, Place]
) -> tuple[list[Node], dict[str, Place]]:
    """The nodes that have a startd, and the expected ones that have none."""
    machines: dict[str, list[tuple[Ad, Verdict]]] = defaultdict(list)
    for ad, verdict in startds:
        machines[machine_of(ad)].append((ad, verdict))
    found = match_names(expected, machines)
    places = {machine: expected[name] for name, machine in found.items()}
    nodes = [
        Node(
            machine,
            min((verdict for _, verdict in members), key=lambda v: HEALTHS.index(v.health)),
            sum(whole(ad, "TotalCpus") for ad, _ in members),
            **vars(places.get(machine, Place())),
            version=text(members[0][0], "NodeHealthVersion"),
            expected=machine in places,
        )
        for machine, members in machines.items()
    ]
    return nodes, {name: place for name, place in expected.items() if name not in found}


def missing_nodes(
    absent: Mapping[str, Place], masters: Sequence[Ad], present: Collection[str]
) -> list[Node]:
    cores = {machine_of(ad): whole(ad, "DetectedCpus") or None for ad in masters}
    found = match_names(absent, cores.keys() - present)
    no_startd = Verdict("missing", "node:no_startd", _NO_STARTD, takes_jobs=False)
    vanished = Verdict("missing", "node:vanished", _VANISHED, takes_jobs=False)
    return [
        Node(found[name], no_startd, cores[found[name]], **vars(place))
        if name in found
        else Node(name, vanished, None, **vars(place))
        for name, place in absent.items()
    ]


def match_names(names: Collection[str], machines: Collection[str]) -> dict[str, str]:
    """The machine that each name means. Either may lack its domain, if that leaves no doubt."""
    found = {name: name for name in names if name in machines}
    spare_names, spare_machines = (
        _by_host(name for name in side if name not in found) for side in (names, machines)
    )
    for host, alike in spare_names.items():
        pair = alike + spare_machines.get(host, [])
        if len(alike) == 1 and len(pair) == 2 and host in pair:
            found[pair[0]] = pair[1]
    return found


def _by_host(names: Iterable[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for name in names:
        grouped[name.partition(".")[0]].append(name)
    return grouped


def machine_of(ad: Ad) -> str:
    return text(ad, "Machine").lower()


def on_machine(name: str) -> str:
    return f"Machine == {quote(name)}"


def natural_key(name: str) -> list[tuple[int, str]]:
    """Sorts node9 before node10."""
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if index % 2 else (0, part)
        for index, part in enumerate(re.split(r"([0-9]+)", name))
    ]
