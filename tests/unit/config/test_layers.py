import pytest
import yaml

from condor_health.checks import check_type, type_names
from condor_health.config import defaults, layers
from condor_health.options import ConfigError
from lab.host import CHECKOUT

GROUP_VARS = CHECKOUT / "examples/inventory/group_vars"
CONDOR = {"EXECUTE": "/scratch/execute", "LOG": "/var/log/condor", "NUM_CPUS": "8"}
LOAD = {"load": {"type": "load", "on_fail": "warn"}}


def test_a_cluster_changes_one_key_and_keeps_the_rest():
    variables = {}
    for name in ("gpu_cluster", "condor_execute"):
        variables |= yaml.safe_load((GROUP_VARS / f"{name}.yml").read_text())
    listed = layers.read_layers(variables)
    layers.check_without_node({}, listed)
    checks = layers.parse_checks({}, layers.resolve(LOAD, listed)[0]).checks

    assert (checks["radar"].path, checks["radar"].min_free_percent) == ("/proj/radar", 10)
    assert "auditd" not in checks
    assert (checks["load"].on_fail, checks["load"].factor) == ("close", 2)


@pytest.mark.parametrize(
    ("entries", "merged"),
    [
        ([{"factor": 2}], {"type": "load", "on_fail": "warn", "factor": 2}),
        ([{"type": "load"}], {"type": "load"}),
        ([{"on_fail": "warn"}, {"type": "load"}], {"type": "load", "on_fail": "warn"}),
        ([{"factor": 2}, {"factor": None}], {"type": "load", "on_fail": "warn"}),
        ([{"factor": 2}, {"type": "raid"}], {"type": "raid"}),
        ([{"o": {"a": 1}}, {"o": {"b": 2}}], {**LOAD["load"], "o": {"a": 1, "b": 2}}),
    ],
)
def test_layers_merge_key_by_key(entries, merged):
    assert layers.merge(LOAD, [{"load": entry} for entry in entries]) == {"load": merged}


def test_a_change_to_a_default_that_this_node_lacks_is_dropped():
    assert layers.resolve(LOAD, [{"chassis": {"interval": 5}, "bonds": {}}]) == (LOAD, [])


def test_a_misspelt_check_name_is_refused_or_warned_of():
    with pytest.raises(ConfigError, match=r"'laod' has no type.*nearest valid one is 'load'"):
        layers.resolve(LOAD, [{"laod": {"factor": 2}}])
    (warning,) = layers.resolve(LOAD, [{"laod": {"enabled": "no"}}])[1]
    assert "'laod'" in warning


@pytest.mark.parametrize(
    ("layer", "complaint"),
    [
        ({"execute": {"intervall": 1}}, "nearest valid one is 'interval'"),
        ({"chassis": {"on_fial": "warn"}}, "nearest valid one is 'on_fail'"),
        ({"chassis": {"on_fail": "evcit"}}, "nearest valid one is 'evict'"),
        ({"x": {"type": "disk_fre"}}, "nearest valid one is 'disk_free'"),
        ({"x": {"type": "expression", "fail_if": "Cpus = 1"}}, "compare with '=='"),
        ({"execute": {"on_fail": "poweroff"}}, "needs consent"),
        ({"x": False}, "needs a mapping"),
        ([{"type": "load"}], "keyed by name"),
    ],
)
def test_mistakes_are_found_without_a_node(layer, complaint):
    with pytest.raises(ConfigError, match=complaint):
        layers.check_without_node({}, layers.read_layers({"condor_health_checks__a": layer}))


def test_every_default_found_here_can_be_tuned_on_nodes_that_lack_it():
    for type_name in type_names():
        for name in check_type(type_name).detect():
            assert layers.default_types()[name] == type_name


def test_writable_defaults_follow_htcondors_folders():
    condor = {**CONDOR, "SLOT1_EXECUTE": "/ssd", "SLOT2_EXECUTE": "/ssd", "TMP_DIR": "/local/tmp"}
    assert {name: entry["path"] for name, entry in defaults.writable_checks(condor).items()} == {
        "execute": "/scratch/execute",
        "slot1_execute": "/ssd",
        "log": "/var/log/condor",
        "tmp": "/local/tmp",
        "root": "/etc/condor-health/write-test",
    }


@pytest.mark.parametrize(
    ("entry", "num_cpus", "cpus"),
    [({}, "8", "8"), ({"cpus": 4}, "8", 4), ({}, "0", None), ({}, "8 - 1", None)],
)
def test_htcondors_values_fill_only_what_is_unset(entry, num_cpus, cpus):
    filled = defaults.fill_in({"load": {"type": "load", **entry}}, {"NUM_CPUS": num_cpus})
    assert filled["load"].get("cpus") == cpus


def test_every_nhc_check_gets_the_sites_scripts_unless_it_names_others():
    checks = {"imported": {"type": "NHC"}, "own": {"type": "nhc", "scripts_dir": "/own"}, **LOAD}
    folders = [entry.get("scripts_dir") for entry in defaults.with_site_scripts(checks).values()]
    assert folders == ["/etc/condor-health/plugins", "/own", None]
