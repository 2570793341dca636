import pytest

from condor_health.checks.load import Load
from condor_health.options import ConfigError


@pytest.mark.parametrize(
    ("options", "averages", "over"),
    [
        ({"cpus": 3}, "3.60 9 9", False),
        ({"cpus": 3}, "3.61 0 0", True),
        ({"cpus": 3, "factor": 2}, "6.00 0 0", False),
        ({"cpus": 1, "max_5m": 30}, "99 29.99 99", False),
        ({"cpus": 1, "max_5m": 30}, "0 30.00 0", True),
        ({"cpus": 1, "max_5m": 30, "factor": 2}, "3 0 0", True),
        ({"max_1m": 8, "max_15m": 4}, "7 7 4", True),
    ],
)
def test_the_limit_has_its_edge(options, averages, over):
    result = Load(**options).judge(f"{averages} 2/300 4242\n")
    assert (result.status, result.nature) == (("fail", "pressure") if over else ("ok", "other"))
    assert result.attributes["CpuIsOversubscribed"] is over
    assert bool(result.attributes["CpuIsOversubscribedMsg"]) is over


def test_the_real_load_average_is_read():
    assert Load(cpus=100_000).run().status == "ok"


@pytest.mark.parametrize("text", ["", "1.0 2.0", "nan 1 1", "load average: 1, 2, 3"])
def test_other_text_is_unknown(text):
    assert Load().judge(text).code == "unreadable"


def test_a_factor_that_would_close_every_node_is_refused():
    with pytest.raises(ConfigError, match="factor must be above 0"):
        Load(factor=0)


def test_by_default_it_only_warns():
    assert Load(**Load.detect()["load"]).on_fail == "warn"
