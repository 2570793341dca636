import importlib.util

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health.config.file import parse_config
from condor_health.options import ConfigError
from condor_health_rollout.variables import our_names, parse_variables
from lab.host import CHECKOUT


def test_generated_defaults_specs_and_page_are_current():
    spec = importlib.util.spec_from_file_location(
        "generator", CHECKOUT / "scripts/role_reference.py"
    )
    generator = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(generator)
    for path, text in generator.generated().items():
        assert path.read_text() == text, "run scripts/role_reference.py"


@pytest.mark.parametrize(
    ("name", "nearest"),
    [
        ("condor_health_mdoe", "condor_health_mode"),
        ("condor_heath_mode", "condor_health_mode"),
        ("CONDOR_HEALTH_STATE", "condor_health_state"),
        ("condor_health_checks_10_site", "condor_health_checks__10_site"),
        ("condor_health_check__10_site", "condor_health_checks__10_site"),
        ("condor_heatlh_checks__10_site", "condor_health_checks__10_site"),
    ],
)
def test_a_misspelt_variable_is_refused_with_the_nearest_name(name, nearest):
    with pytest.raises(ConfigError, match=f"'{name}'; the nearest valid one is '{nearest}'"):
        our_names([name])


def test_other_roles_variables_are_left_alone():
    others = ["condor_user", "condor_healthy", "condor_retry_state", "condor_monitor_state"]
    own = ["condor_health_node", "__condor_health_trial"]
    ours = ["condor_health_checks__a", "condor_health_mode"]
    assert our_names([*others, *own, *ours]) == ours


def test_strings_from_the_command_line_mean_what_they_say():
    variables = parse_variables(
        {
            "condor_health_allow_poweroff": "false",
            "condor_health_fail_open": "Yes",
            "condor_health_errors_panic": "/, /scratch/",
            "condor_health_batches": "1,10%",
            "condor_health_nhc_conf": "",
        }
    )
    assert (variables.allow_poweroff, variables.fail_open) == (False, True)
    assert variables.errors_panic == ["/", "/scratch"]
    assert variables.batches == ["1", "10%"]
    assert variables.nhc_conf is None


def test_errors_panic_counts_crashes_unless_told_not_to():
    panic = {"condor_health_errors_panic": ["/"]}
    assert parse_variables(panic).settings()["count_crashes"] is True
    assert not parse_variables({**panic, "condor_health_count_crashes": "no"}).count_crashes
    assert not parse_variables({}).count_crashes


@pytest.mark.parametrize(
    ("key", "value"), [("grace", 1), ("batches", [0]), ("batches", []), ("stop_percent", 101)]
)
def test_a_bad_value_is_refused_under_its_full_name(key, value):
    with pytest.raises(ConfigError, match=f"^condor_health_{key}: "):
        parse_variables({f"condor_health_{key}": value})


def test_settings_reach_the_probe():
    given = {"condor_health_brake_wait": "2m", "condor_health_state_dir": "/data/state"}
    settings = parse_config({"version": 1, **parse_variables(given).settings()}).settings
    assert (settings.brake_wait, settings.user) == (120, "condor")
    assert str(settings.live_folder) == "/run/condor-health"


@given(st.sampled_from(["grace", "batches", "errors_panic", "mode", "user"]), st.text(max_size=20))
def test_any_text_is_parsed_or_refused_by_name(key, text):
    name = f"condor_health_{key}"
    try:
        outcome = key in parse_variables({name: text}).parsed()
    except ConfigError as error:
        outcome = str(error).startswith(name)
    assert outcome
