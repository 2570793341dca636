from ansible_collections.nodehealth.condor.plugins.filter.expected_nodes import expected_nodes


def test_the_inventory_gives_each_node_its_name_cluster_and_rack():
    groups = {
        "all": ["a", "b", "c", "cm"],
        "execute": ["a", "b", "c"],
        "amd": ["a"],
        "cpu": ["a", "b"],
        "site": ["c", "cm"],
    }
    hostvars = {
        "a": {"condor_monitor_rack": 0},
        "b": {"condor_monitor_cluster": "old", "condor_monitor_machine": "B.example.org"},
        "c": {},
    }
    assert expected_nodes("execute", groups, hostvars) == {
        "a": {"cluster": "cpu", "rack": "0"},
        "b.example.org": {"cluster": "old"},
        "c": {},
    }
    assert expected_nodes("", groups, hostvars) == {}
