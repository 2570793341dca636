---
DOCUMENTATION:
  name: expected_nodes
  short_description: List the nodes that a pool should have, with their cluster and rack
  version_added: 0.1.0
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

EXAMPLES: |
  nodes: "{{ 'condor_execute' | nodehealth.condor.expected_nodes(groups, hostvars) }}"

RETURN:
  _value:
    description: Each node's C(cluster) and C(rack), by name.
    type: dict
