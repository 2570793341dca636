import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health.checks.network import Network, rate
from condor_health.options import ConfigError
from samples import FOLDER

REAL_TREE = FOLDER / "infiniband/sysfs-h100.txt"
UP = {"operstate": "up", "flags": "0x1003", "carrier": 1, "speed": 25000}
ACTIVE = {
    "state": "4: ACTIVE",
    "phys_state": "5: LinkUp",
    "rate": "200 Gb/sec (4X HDR)",
    "link_layer": "InfiniBand",
}
DOWN = {**ACTIVE, "state": "1: DOWN", "phys_state": "2: Polling"}
INIT = {**ACTIVE, "state": "2: INIT"}


def test_the_real_loopback_is_up():
    assert Network(interface="lo").run().status == "ok"


@pytest.mark.parametrize(
    ("files", "options", "code"),
    [
        ({}, {"min_rate": "25G"}, "ok"),
        ({"speed": 1000}, {"min_rate": 25}, "wrong_rate"),
        ({}, {"max_rate": 10}, "wrong_rate"),
        ({"speed": -1}, {"min_rate": 25}, "unreadable"),
        ({"speed": -1}, {}, "ok"),
        ({"operstate": "down"}, {}, "down"),
        ({"operstate": "unknown", "carrier": 0}, {}, "down"),
        ({"operstate": "down"}, {"require_up": False}, "ok"),
        ({}, {"interface": ["eth0", "eth1"], "require_up": False}, "missing"),
    ],
)
def test_an_interface_must_be_up_at_its_speed(sysfs, files, options, code):
    sysfs("class/net/eth0", **{**UP, **files})
    assert Network(**{"interface": "eth0", **options}).run().code == code


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (ACTIVE, "the links are up"),
        (DOWN, "mlx5_0:1 is down (polling)"),
        (INIT, "mlx5_0:1 has no subnet manager"),
        ({**ACTIVE, "rate": "2.5 Gb/sec (1X SDR)"}, "mlx5_0:1 runs at 2.5 Gb/s, not 200"),
        ({}, "mlx5_0:1 does not exist"),
    ],
)
def test_a_named_port_must_be_active_at_its_rate(sysfs, files, message):
    sysfs("class/infiniband/mlx5_0/ports/1", **files)
    result = Network(port="mlx5_0", min_rate=200).run()
    assert result.message.startswith(message)
    assert result.status == ("ok" if files == ACTIVE else "fail")


@pytest.mark.parametrize(
    ("ports", "status"),
    [
        ([ACTIVE, DOWN], "ok"),
        ([ACTIVE, INIT], "warn"),
        ([DOWN, INIT], "fail"),
        ([DOWN, {**ACTIVE, "link_layer": "Ethernet"}], "fail"),
        ([], "fail"),
    ],
)
def test_with_no_names_one_fabric_port_is_enough(sysfs, ports, status):
    for number, files in enumerate(ports):
        sysfs(f"class/infiniband/mlx5_{number}/ports/1", **files)
    assert Network().run().status == status


def test_a_bond_that_lost_a_member_warns(sysfs):
    sysfs("class/net/bond0", **UP, bonding__slaves="eth0 eth1")
    sysfs("class/net/eth0", **UP)
    sysfs("class/net/eth1", **{**UP, "operstate": "down"})
    result = Network(interface="bond0").run()
    assert (result.status, result.message) == ("warn", "bond0 has lost eth1: check the cable")


def test_psm_contexts_are_counted_over_all_adapters(sysfs):
    sysfs("class/infiniband/hfi1_0/ports/1", **ACTIVE)
    assert Network(min_free_contexts=4).run().code == "not_present"
    sysfs("class/infiniband", hfi1_0__nfreectxts=1, hfi1_1__nfreectxts=3)
    assert Network(min_free_contexts=4).run().status == "ok"
    result = Network(min_free_contexts=5).run()
    assert (result.code, result.nature) == ("no_contexts", "pressure")


def test_it_turns_itself_on_as_a_warning_even_while_the_link_is_down(sysfs):
    sysfs("class/infiniband/mlx5_0/ports/1", **{**ACTIVE, "link_layer": "Ethernet"})
    sysfs("class/net/bond0", bonding__slaves="")
    assert Network.detect() == {}
    sysfs("class/infiniband/mlx5_1/ports/1", **DOWN)
    sysfs("class/net/bond0", bonding__slaves="eth0")
    assert Network.detect() == {
        "fabric": {"on_fail": "warn"},
        "bonds": {"interface": ["bond0"], "on_fail": "warn"},
    }


@pytest.mark.skipif(not REAL_TREE.exists(), reason="no samples folder")
def test_a_real_sysfs_tree_is_read(sysfs):
    lines = REAL_TREE.read_text().splitlines()
    sysfs("", **dict(line.removeprefix("/sys/").split(":", 1) for line in lines))
    assert Network(port="mlx5_1:1", min_rate=400, max_rate=400).run().status == "ok"


@given(st.integers(1, 999), st.sampled_from(["{}", "{}G", "{} Gb/s", "{}GbE", "{}000M", "{} Gbps"]))
def test_a_rate_reads_the_same_however_it_is_spelt(gigabits, spelling):
    assert rate(spelling.format(gigabits)) == gigabits


@pytest.mark.parametrize(
    "options", [{"min_rate": 25000}, {"interface": "../x"}, {"port": "mlx5_*"}]
)
def test_ambiguous_values_are_refused(options):
    with pytest.raises(ConfigError, match=next(iter(options))):
        Network(**options)
