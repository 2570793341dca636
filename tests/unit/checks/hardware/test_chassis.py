import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health.checks._shared import ipmi
from condor_health.checks.chassis import Chassis
from condor_health.common.classad import Expression
from samples import samples

POWER = ["Power Overload", "Power Interlock", "Main Power Fault", "Power Control Fault"]
FAULTS = [*POWER, "Drive Fault", "Cooling/Fan Fault"]
NO_DEVICE = "Could not open device at /dev/ipmi0 or /dev/ipmi/0: No such file or directory"


def status(*faults):
    lines = [
        f"{name:21}: {str(name in faults).lower()}\n" for name in ["Chassis Intrusion", *FAULTS]
    ]
    return "System Power         : on\nLast Power Event     : fault\n" + "".join(lines)


@pytest.fixture
def device(tmp_path, monkeypatch):
    monkeypatch.setattr(ipmi, "DEVICES", [tmp_path / "ipmi0"])
    monkeypatch.setattr(ipmi, "FIRMWARE_RECORD", tmp_path / "38-0")
    return tmp_path / "ipmi0"


@pytest.mark.parametrize(("path", "expected"), samples("ipmi-chassis"))
def test_real_outputs_get_their_verdict(path, expected):
    assert Chassis().explain(path.read_text()).status == expected


@given(st.sets(st.sampled_from(FAULTS)))
def test_every_true_fault_is_named_and_no_other(faults):
    result = Chassis().judge(status(*faults))
    power = [name for name in FAULTS if name in faults and name != "Drive Fault"]
    assert result.status == ("fail" if faults else "ok")
    assert {name for name in FAULTS if name in result.message} == faults
    assert result.attributes == {
        "DiskFault": "Drive Fault" in faults,
        "DiskFaultMsg": "Drive Fault" if "Drive Fault" in faults else "",
        "PowerAndCoolingFault": bool(power),
        "PowerAndCoolingFaultMsg": ", ".join(power),
    }


def test_a_warm_machine_room_is_no_device_fault():
    natures = [
        Chassis().judge(status(name)).nature for name in ("Cooling/Fan Fault", "Drive Fault")
    ]
    assert natures == ["other", "device"]


def test_an_open_case_warns_and_a_stuck_line_can_be_ignored():
    assert Chassis().judge(status("Chassis Intrusion")).status == "warn"
    assert Chassis(ignore="main power fault").judge(status("Main Power Fault")).status == "ok"


def test_spacing_case_and_line_ends_do_not_matter():
    pasted = status("Drive Fault").upper().replace("\n", " \r\n\t").replace(" :", "\t:")
    assert Chassis().judge(pasted) == Chassis().judge(status("Drive Fault"))


@given(st.one_of(st.text(), st.integers(0, len(status()) - 2).map(lambda end: status()[:end])))
def test_foreign_or_cut_off_output_is_unknown(output):
    assert Chassis().judge(output).status == "unknown"


def test_no_bmc_no_permission_and_silence_differ_and_none_reads_as_healthy(tool, device):
    tool("ipmitool", f"echo '{NO_DEVICE}' >&2; exit 1")
    results = [Chassis().run()]
    device.touch()
    results.append(Chassis().run())
    tool("ipmitool", "echo 'No data available\nError sending Chassis Status command' >&2; exit 1")
    results.append(Chassis().run())
    tool("ipmitool", "exec sleep 60")
    results += [Chassis(timeout=0.1).run(), Chassis().timed_out()]
    assert [each.code for each in results] == ["not_present", "no_permission", *["timeout"] * 3]
    for result in results:
        assert result.status == "unknown"
        assert result.attributes["DiskFault"] == Expression("undefined")
        assert result.attributes["PowerAndCoolingFaultMsg"] == result.message


def test_it_is_on_only_with_a_bmc_even_a_dead_one(device):
    assert Chassis.detect() == {}
    ipmi.FIRMWARE_RECORD.touch()
    assert Chassis.detect() == {"chassis": {}}
