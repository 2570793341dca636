"""The inventory's execute nodes, as condor-health-pool's config lists them."""

from __future__ import annotations

DOCUMENTATION = """
name: expected_nodes
short_description: List the nodes that a pool should have, with their cluster and rack
version_added: 1.0.0
description:
  - A node's name is its C(condor_monitor_machine), or else its name in the inventory.
  - Its cluster is its C(condor_monitor_cluster), or else the largest of its groups that holds only
    some of the nodes and nothing else.
  - Its rack is its C(condor_monitor_rack).
positional: groups, hostvars
options:
  _input:
    description: The name of the group of execute nodes.
    type: str
    required: true
  groups:
    description: Ansible's C(groups).
    type: dict
    required: true
  hostvars:
    description: Ansible's C(hostvars).
    type: dict
    required: true
"""

EXAMPLES = """
nodes: "{{ 'condor_execute' | nodehealth.condor.expected_nodes(groups, hostvars) }}"
"""

RETURN = """
_value:
  description: Each node's C(cluster) and C(rack), by name.
  type: dict
"""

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
