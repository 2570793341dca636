"""gangliad's metric definitions, evaluated on a slot's ad."""

import re

import classad2
import pytest

from condor_health_pool.model.judging import judge
from lab.host import CHECKOUT

FILE = CHECKOUT / "roles/condor_monitor/files/ganglia-metrics"
VALUES = dict(re.findall(r'Name = "(\w+)";.*?Value = (.*?);', FILE.read_text(), re.DOTALL))
OPEN = {
    "MyCurrentTime": 1000,
    "NodeHealthBeat": 999,
    "NODE_IS_HEALTHY": True,
    "NodeHealthGate": True,
    "NodeHealthOk": True,
    "NodeHealthStatus": "ok",
    "NodeHealthCause": "",
}
SHUT = {**OPEN, "NODE_IS_HEALTHY": False, "NodeHealthGate": None}
FAILING = {**SHUT, "NodeHealthOk": False, "NodeHealthCause": "nfs:hung"}


def metric(name, attributes):
    ad = classad2.ClassAd({key: value for key, value in attributes.items() if value is not None})
    return classad2.ExprTree(VALUES[name]).eval(ad)


@pytest.mark.parametrize(
    ("ad", "cause"),
    [
        (OPEN, ""),
        (FAILING, "nfs:hung"),
        ({**FAILING, "NodeHealthBeat": 900}, "probe:silent"),
        ({**FAILING, "NodeHealthBeat": 900, "NodeHealthAction": "shutdown"}, "nfs:hung"),
        ({**SHUT, "NodeHealthBeat": 980}, "probe:silent"),
        ({**OPEN, "NodeHealthBeat": 900}, "probe:silent"),
        ({"NODE_IS_HEALTHY": False, "NodeHealthGate": None}, "probe:silent"),
        ({**OPEN, "NODE_IS_HEALTHY": False}, "site:unhealthy"),
        ({**OPEN, "Offline": True}, "node:offline"),
        ({**OPEN, "NodeHealthBeat": 978, "NodeHealthGrace": 20}, "probe:silent"),
        ({**OPEN, "NodeHealthUngated": "purged"}, "gate:missing"),
        ({**OPEN, "NodeHealthInService": False, "SlotBrokenReason": "x"}, "condor:broken"),
    ],
)
def test_ganglia_names_the_cause_that_status_does(ad, cause):
    assert judge(ad).cause == cause
    assert metric("NodeHealthCause", ad) == (cause or "none")


def test_a_node_without_a_probe_has_no_cause():
    assert not isinstance(metric("NodeHealthCause", {"MyCurrentTime": 1000}), str)


@pytest.mark.parametrize("name", ["NodesOpen", "NodeIsHealthy"])
def test_a_hibernating_node_is_not_open(name):
    assert [metric(name, ad) for ad in (OPEN, {**OPEN, "Offline": True}, SHUT)] == [1, 0, 0]
