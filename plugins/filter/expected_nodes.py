"""The inventory's execute nodes, as condor-health-pool's config lists them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any


def expected_nodes(
    group: str, groups: Mapping[str, Sequence[str]], hostvars: Mapping[str, Mapping[str, Any]]
) -> dict[str, dict[str, str]]:
    hosts = set(groups.get(group, ()))
    clusters = _clusters(hosts, groups)
    nodes = {}
    for host in sorted(hosts):
        variables = hostvars[host]
        place = {
            "cluster": variables.get("condor_monitor_cluster", clusters.get(host)),
            "rack": variables.get("condor_monitor_rack"),
        }
        name = str(variables.get("condor_monitor_machine") or host).strip().lower()
        nodes[name] = {key: str(value) for key, value in place.items() if value not in (None, "")}
    return nodes


def _clusters(hosts: set[str], groups: Mapping[str, Sequence[str]]) -> dict[str, str]:
    clusters: dict[str, str] = {}
    for name in sorted(groups, key=lambda name: (-len(groups[name]), name)):
        if name != "ungrouped" and set(groups[name]) < hosts:
            for host in groups[name]:
                clusters.setdefault(host, name)
    return clusters


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"expected_nodes": expected_nodes}
