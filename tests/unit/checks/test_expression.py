"""What needs a startd is in tests/pool/test_node_faults.py."""

import pytest

from condor_health.checks.expression import ExpressionCheck
from condor_health.options import ConfigError


@pytest.mark.parametrize(
    ("answers", "status", "code"),
    [
        ("no dynamic", "ok", "ok"),
        ("no undefined yes", "fail", "matched"),
        ("undefined no", "ok", "ok"),
        ("undefined dynamic", "unknown", "undefined"),
        ("error", "unknown", "not_boolean"),
        ("", "unknown", "no_startd"),
    ],
)
def test_one_slot_is_enough_to_fail(answers, status, code):
    result = ExpressionCheck(fail_if="Mips < 9", message="slow").judge(answers.split())
    assert (result.status, result.code) == (status, code)
    assert (result.message == "slow") == (status == "fail")


def test_a_stopped_startd_is_unknown(tool, tmp_path):
    tool("condor_config_val", f"echo {tmp_path}/.startd_address")
    result = ExpressionCheck(fail_if="true").run()
    assert (result.status, result.code) == ("unknown", "no_startd")


@pytest.mark.parametrize("source", ["Mips <", "true) || (false", '"open'])
def test_a_broken_expression_is_refused(source):
    with pytest.raises(ConfigError, match="fail_if"):
        ExpressionCheck(fail_if=source)
