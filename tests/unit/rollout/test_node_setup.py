import re
import subprocess
import sys
from pathlib import Path

import pytest
from ansible_collections.nodehealth.condor.plugins.modules.node_hold import command_line
from ansible_collections.nodehealth.condor.plugins.plugin_utils.zipapp import build
from hypothesis import given
from hypothesis import strategies as st

from condor_health.config import access
from condor_health.config.layers import parse_checks
from condor_health.options import ConfigError
from condor_health.system.tools import NodeError
from condor_health_rollout import packages
from condor_health_rollout.condor_config import choose_folder
from condor_health_rollout.request import Request

ALMA_8 = 'ID="almalinux"\nID_LIKE="rhel centos fedora"\nVERSION_ID="8.10"\n'
ROCKY_9 = 'ID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="9.4"\n'
RHEL_10 = 'ID="rhel"\nID_LIKE="centos fedora"\nVERSION_ID="10.0"\n'
UBUNTU = 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\n'
CHASSIS = {"chassis": {"type": "chassis", "program": "/usr/bin/ipmitool", "timeout": 20}}


@pytest.mark.parametrize(
    ("text", "python", "family", "package"),
    [
        (ALMA_8, (3, 9), "rhel", "python39-psutil"),
        (ALMA_8, (3, 11), "rhel", "python3.11-psutil"),
        (ROCKY_9, (3, 9), "rhel", "python3-psutil"),
        (RHEL_10, (3, 12), "rhel", "python3-psutil"),
        (UBUNTU, (3, 12), "debian", "python3-psutil"),
    ],
)
def test_psutil_has_its_familys_name(text, python, family, package):
    release = packages.parse_os_release(text)
    assert packages.family_of(release) == family
    assert packages.psutil_package(release, python) == package


def test_a_node_with_a_bmc_gets_ipmitool_and_sudo(monkeypatch):
    monkeypatch.setattr(packages, "ipmi_devices", lambda: {"/dev/ipmi0": {}})
    monkeypatch.setattr(packages, "find_program", lambda name: None)
    monkeypatch.setattr("condor_health.checks._shared.tool_check.find_program", lambda name: None)
    checks = parse_checks({}, {"chassis": {"type": "chassis"}}).checks
    assert packages.missing(checks, packages.parse_os_release(ROCKY_9)) == ["ipmitool", "sudo"]
    with pytest.raises(NodeError, match="install ipmitool, sudo"):
        packages.missing(checks, {"ID": "arch"})


def test_the_gate_goes_to_etc_under_the_rpms_layout_too():
    assert choose_folder(["/usr/share/condor/config.d", "/etc/condor/config.d", "/nfs/d"]) == (
        "/etc/condor/config.d"
    )
    assert choose_folder(["/opt/condor/config.d"]) == "/opt/condor/config.d"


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


def test_plug_ins_are_tried_from_the_stage():
    request = Request.from_json({"variables": {}, "layers": [], "stage": "/etc/.stage"})
    staged = request.staged({"own": {"argv": ["/etc/condor-health/plugins/own", "-v"]}})
    assert staged == {"own": {"argv": ["/etc/.stage/plugins/own", "-v"]}}
    assert request.unstaged("no /etc/.stage/plugins/own") == "no /etc/condor-health/plugins/own"


def test_the_zipapp_runs_and_depends_only_on_the_sources(tmp_path):
    package = tmp_path / "tool"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "__main__.py").write_text("print('ran')\n")
    program = build([package], sys.executable)
    (package / "__pycache__").mkdir()
    (package / "__pycache__/x.pyc").touch()
    (package / "__main__.py").chmod(0o700)
    assert build([package], sys.executable) == program
    Path(tmp_path, "program").write_bytes(program)
    assert subprocess.check_output([sys.executable, "-IS", tmp_path / "program"]) == b"ran\n"


def hold_command(**options):
    unset = dict.fromkeys(("reason", "duration", "action", "source", "checks", "by"))
    usual = {"state": "present", "override": False, "all_sources": False}
    return command_line({**unset, **usual, **options})


def test_node_hold_builds_the_command():
    assert hold_command(reason="-x", duration="2h") == ["hold", "--json", "--reason=-x", "--for=2h"]
    assert hold_command(state="absent", reason="x", all_sources=True) == [
        "release",
        "--json",
        "--all",
    ]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"override": True}, "needs a duration"),
        ({"checks": ["radar"]}, "checks does not apply"),
        ({"override": True, "duration": "1h", "action": "evict"}, "action does not apply"),
    ],
)
def test_node_hold_refuses_options_that_do_not_fit(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        hold_command(reason="x", **options)
