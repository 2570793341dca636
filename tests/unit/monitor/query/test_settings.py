"""The config file as people type it, and which pool its list of nodes describes."""

import argparse
import json

import htcondor2
import pytest

from condor_health_pool.errors import PoolError
from condor_health_pool.query import settings
from condor_health_pool.query.settings import Place


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "DEFAULT_PATH", tmp_path / "config.json")

    def read(pool=None, text=None, **config):
        settings.DEFAULT_PATH.write_text(text or json.dumps({"version": 1, **config}))
        return settings.from_arguments(argparse.Namespace(config=None, pool=pool, timeout=None))

    return read


@pytest.mark.parametrize("where", ["config", "COLLECTOR_HOST"])
@pytest.mark.parametrize(
    ("pool", "ours"),
    [
        ("cm.example.org", True),
        ("CM.example.org:9618", True),
        ("cm", True),
        ("spare.example.org:9620", True),
        ("cm.example.org:9620", False),
        ("cm.other.org", False),
        ("cm,other", False),
    ],
)
def test_naming_the_pools_own_collector_keeps_its_expected_nodes(
    installed, monkeypatch, where, pool, ours
):
    hosts = "cm.example.org, spare:9620"
    monkeypatch.setattr(htcondor2, "param", {where: hosts})
    chosen = installed([pool], collectors=[hosts] if where == "config" else [], nodes={"n1": {}})
    assert bool(chosen.nodes) is ours


def test_stray_spaces_a_final_dot_and_nulls_change_nothing(installed):
    nodes = {"N1.example.org. ": {"cluster": " gpu ", "rack": None}, "n2": None}
    assert installed(collectors=None, timeout=None, nodes=nodes) == settings.Settings(
        nodes={"n1.example.org": Place("gpu"), "n2": Place()}
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"version": 1, "timeout": "n/a"}', "\"timeout\": 'n/a' is not a time"),
        ('# the pool\n{"version": 1}', "not valid JSON: .* line 1"),
        ('{"version": 1, "nodes": {"n": {"rack": [1]}}}', "node n: its rack must be text"),
        ('{"version": 1, "nodes": {" ": {}}}', "a node with no name"),
    ],
)
def test_a_refusal_says_what_to_mend(installed, text, cause):
    with pytest.raises(PoolError, match=cause):
        installed(text=text)
