import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health.config import access
from condor_health.config.layers import parse_checks
from condor_health.options import ConfigError
from condor_health.system.tools import NodeError

CHASSIS = {"chassis": {"type": "chassis", "program": "/usr/bin/ipmitool", "timeout": 20}}


@pytest.mark.parametrize(
    ("ipmi_access", "given", "commands"),
    [
        ("sudo", {}, ["/usr/bin/ipmitool chassis status"]),
        ("sudo", {"sudo": "no"}, []),
        ("udev", {}, []),
        ("none", {}, []),
    ],
)
def test_sudoers_names_only_what_needs_it(ipmi_access, given, commands):
    entries = {"chassis": {**CHASSIS["chassis"], **given}}
    entries = access.with_sudo(entries, parse_checks({}, entries).checks, ipmi_access)
    grants = access.grants(parse_checks({}, entries).checks)
    assert grants["commands"] == commands
    assert grants["timeout"] == (30 if commands else 10)


def test_sudoers_commands_are_escaped_and_closed():
    command = access.sudoers_command("/sbin/smartctl", ["--json=c", "-d", "megaraid,0"])
    assert command == r"/sbin/smartctl --json\=c -d megaraid\,0"
    assert access.sudoers_command("/bin/tool", []) == '/bin/tool ""'


@given(st.lists(st.text('ab,:=*?[]!#^\\" \n/', max_size=4), min_size=1, max_size=3))
def test_an_argument_stays_one_literal_word_or_is_refused(arguments):
    try:
        command = access.sudoers_command("/bin/tool", arguments)
    except ConfigError:
        assert not all(re.fullmatch("[ab,:=/]+", word) for word in arguments)
    else:
        assert re.fullmatch(r"(\\[,:=]|[\w/ ])+", command)
        assert command.replace("\\", "").split(" ") == ["/bin/tool", *arguments]


def test_a_tool_that_others_can_change_gets_no_sudo(tmp_path):
    tool = tmp_path / "ipmitool"
    tool.touch()
    tool.chmod(0o777)
    entries = {"chassis": {"type": "chassis", "program": str(tool), "sudo": True}}
    with pytest.raises(NodeError, match="others can write"):
        access.require_root_owned(parse_checks({}, entries).checks)
