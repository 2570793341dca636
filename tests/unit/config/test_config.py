import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health import values
from condor_health.checks import check_type, type_names
from condor_health.common.matching import selects
from condor_health.config.file import load_config, parse_config
from condor_health.options import ConfigError

RADAR = {"type": "disk_free", "path": "/proj/radar"}
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


def config(check, **settings):
    return parse_config({"version": 1, **settings, "checks": {"radar": check}})


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [(30, 30), ("30", 30), (0.5, 0.5), ("10m", 600), (" 2 H ", 7200), ("1h 30min", 5400)],
)
def test_times_are_read_as_typed(typed, seconds):
    assert values.duration(typed) == seconds


@pytest.mark.parametrize(
    "typed", ["", "-1", "1,5", "1 5", "1.2.3", "soon", True, "nan", "1h30", []]
)
def test_other_times_are_refused(typed):
    with pytest.raises(ValueError, match="is not a time"):
        values.duration(typed)


@given(st.integers(0, 99), st.integers(0, 59), st.sampled_from(["", " "]))
def test_hours_and_minutes_add_up(hours, minutes, gap):
    assert values.duration(f"{hours}{gap}h{gap}{minutes}m") == hours * 3600 + minutes * 60


@given(st.integers(0, 9999), st.sampled_from(["G", "g", "GB", " GiB"]))
def test_sizes_count_in_powers_of_1024(amount, unit):
    assert values.size(f"{amount}{unit}") == amount << 30


def test_loose_spelling_gives_the_same_check():
    loose = {"type": " Disk_Free", "path": "/proj//radar/", "enabled": "Yes", "on_fail": "WARN"}
    check = config({**loose, "min_free_percent": "7 %"}).checks["radar"]
    assert (check.path, check.on_fail, check.min_free_percent) == ("/proj/radar", "warn", 7)


@pytest.mark.parametrize("off", [{"enabled": "no"}, {**RADAR, "enabled": False}])
def test_a_disabled_check_is_left_out(off):
    assert config(off).checks == {}


@pytest.mark.parametrize(
    ("check", "settings", "complaint"),
    [
        ({**RADAR, "min_free_precent": 5}, {}, "'radar'.*'min_free_precent'.*'min_free_percent'"),
        ({"type": "disc_free"}, {}, "'disc_free'.*'disk_free'"),
        ({"type": "disk_free"}, {}, "path is required"),
        ({"path": "/x"}, {}, "type is required"),
        ({**RADAR, "on_fail": "evcit"}, {}, "on_fail.*'evict'"),
        ({**RADAR, "interval": 0}, {}, "interval"),
        ({**RADAR, "applies_to": "Owner ="}, {}, "applies_to"),
        ({**RADAR, "on_fail": "poweroff"}, {}, "needs consent"),
        ({**RADAR, "on_fail": "shutdown", "applies_to": "true"}, {}, "cannot take applies_to"),
        ("disk_free", {}, "not a mapping"),
        (RADAR, {"statedir": "/x"}, "'statedir'.*'state_dir'"),
        (RADAR, {"version": 2}, '"version": 1'),
    ],
)
def test_mistakes_are_named(check, settings, complaint):
    with pytest.raises(ConfigError, match=complaint):
        config(check, **settings)


@pytest.mark.parametrize("type_name", type_names())
def test_no_value_gives_a_traceback(type_name):
    keys = st.sampled_from(sorted(check_type(type_name).options()))

    @given(st.dictionaries(keys, anything, max_size=2))
    def parses_or_complains(options):
        try:
            assert set(config({**options, "type": type_name}).checks) <= {"radar"}
        except ConfigError as error:
            assert "check 'radar'" in str(error)  # noqa: PT017

    parses_or_complains()


def test_a_file_from_a_windows_editor_loads(tmp_path):
    text = json.dumps({"version": 1, "checks": {"radar": RADAR}}, indent="\t")
    (tmp_path / "c").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert list(load_config(str(tmp_path / "c")).checks) == ["radar"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"version": 1,\n# why\n}', "not valid JSON.*line 2"),
        ('{"version": 1, "checks": {"a": {}, "a": {}}}', "'a' is given twice"),
        ("[" * 100_000, "not valid JSON"),
        (" " * 2**21, "larger than the limit of 1 MiB"),
    ],
    ids=["comment", "repeat", "deep", "huge"],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, complaint):
    (tmp_path / "c").write_text(text)
    with pytest.raises(ConfigError, match=complaint):
        load_config(str(tmp_path / "c"))


@pytest.mark.parametrize(
    ("hosts", "chosen"),
    [(["gpu*", "!gpu03"], ["gpu01"]), (["!gpu01", "!gpu03"], ["cpu01"]), ([], [])],
)
def test_a_negated_mask_takes_hosts_away(hosts, chosen):
    masks = config({**RADAR, "hosts": hosts}).checks["radar"].hosts
    assert [host for host in ("gpu01", "gpu03", "cpu01") if selects(masks, host)] == chosen
