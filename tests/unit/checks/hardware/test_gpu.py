import json

import pytest

from condor_health.checks import gpu
from condor_health.checks._shared.gpu_results import GPU_JOBS
from condor_health.checks.gpu import Gpu
from nvidia_reports import BAD_MEMORY, UUIDS, report

FIRST, SECOND = f"0000:40:00/{UUIDS[0]}", f"0000:41:00/{UUIDS[1]}"
SLOW = {"clocks_event_reasons/clocks_event_reason_hw_slowdown": "Active"}
NO_HANDLE = "Unable to determine the device handle for "


def after_a_sound_report(**options):
    check = Gpu(**options)
    assert check.judge(report({}, {})).status == "ok"
    check.memory = json.loads(json.dumps(check.memory))
    return check


@pytest.mark.parametrize(
    ("field", "value", "code"),
    [
        ("ecc_errors/volatile/sram_uncorrectable_parity", "1", "uncorrectable_ecc"),
        ("ecc_errors/volatile/double_bit/total", "10", "uncorrectable_ecc"),
        ("ecc_errors/aggregate/sram_threshold_exceeded", "Yes", "bad_memory"),
        ("ecc_errors/channel_repair_pending", "Yes", "repair_pending"),
        ("remapped_rows/remapped_row_pending", "Yes", "repair_pending"),
        ("remapped_rows/remapped_row_failure", "Yes", "bad_memory"),
        ("retired_pages/pending_retirement", "Yes", "repair_pending"),
        ("gpu_reset_status/reset_required", "Yes", "needs_reset"),
        ("gpu_recovery_action", "Drain and Reset", "needs_reset"),
        ("gpu_recovery_action", "Something New", "needs_reset"),
        ("performance_state", "GPU requires reset", "needs_reset"),
        ("performance_state", "Unknown Error", "lost"),
        ("fan_speed", "GPU is lost", "lost"),
    ],
)
def test_bad_gpu_alone_is_taken_out(field, value, code):
    result = Gpu().judge(report({}, {field: value}))
    assert (result.status, result.code, result.gpus) == ("fail", code, (SECOND,))
    assert result.message.startswith("GPU 0000:41:00 (GPU-b1223334) ")
    assert result.nature != "device"


@pytest.mark.parametrize(
    "value", ["N/A", "[Not Supported]", "Requested functionality has been deprecated"]
)
def test_placeholders_are_no_faults(value):
    fields = ["gpu_recovery_action", "gpu_reset_status/reset_required", *BAD_MEMORY]
    assert Gpu().judge(report(dict.fromkeys(fields, value))).status == "ok"


def test_lifetime_errors_warn_unless_ignored():
    output = report({"ecc_errors/aggregate/dram_uncorrectable": "3"})
    assert (Gpu().judge(output).status, Gpu().judge(output).gpus) == ("warn", ())
    assert Gpu(ignore="past_ecc").judge(output).status == "ok"


@pytest.mark.parametrize("name", ["a & b <\x01", "GPU is lost", "</gpu></processes>\nGPU is lost"])
def test_a_job_cannot_spoil_the_report_with_its_name(name):
    assert Gpu().judge(report({"processes/process_info/process_name": name}, {})).status == "ok"


def test_slowdown_fails_only_once_it_has_lasted(clock):
    check, statuses = Gpu(slowdown_after=60), []
    for fields in (SLOW, SLOW, {}, SLOW, SLOW, SLOW):
        statuses.append(check.judge(report(fields)).status)
        clock.now += 30
    assert statuses == ["warn", "warn", "ok", "warn", "warn", "fail"]


def test_gpu_that_vanishes_is_missed_until_it_returns():
    check = after_a_sound_report(count=2)
    result = check.judge(report(None, {}))
    assert (result.code, result.gpus) == ("missing", (FIRST,))
    assert check.judge("No devices were found\n").gpus == (FIRST, SECOND)
    assert check.judge(report({}, {})).status == "ok"


def test_too_few_gpus_fail_without_having_been_seen():
    assert Gpu(count=2).judge(report({})).jobs == GPU_JOBS
    assert Gpu(count=1).judge("No devices were found\n").code == "missing"


@pytest.mark.parametrize("which", ["GPU 0000:41:00.0", "GPU1: 0000:41:00.0", "GPU1"])
def test_each_wording_of_a_lost_gpu_names_it(which):
    result = after_a_sound_report().judge(f"{NO_HANDLE}{which}: Unknown Error\n")
    assert (result.code, result.gpus) == ("lost", (SECOND,))


def test_error_in_the_middle_of_the_report_leaves_the_other_gpu_in_service():
    output = report({}).replace(
        "</nvidia", f"{NO_HANDLE}GPU1: 0000:41:00.0: Unknown Error\n</nvidia"
    )
    assert after_a_sound_report().judge(output).gpus == (SECOND,)


@pytest.mark.parametrize("output", [f"{NO_HANDLE}GPU1: Unknown Error\n", ""])
def test_bad_gpu_stays_out_while_nvidia_smi_says_nothing_of_it(output):
    check = after_a_sound_report()
    check.judge(report(BAD_MEMORY, {}))
    assert FIRST in check.judge(output).gpus


def test_hung_nvidia_smi_turns_away_gpu_jobs_only(tmp_path):
    tool = tmp_path / "nvidia-smi"
    tool.write_text("#!/bin/sh\nexec sleep 60\n")
    tool.chmod(0o755)
    result = Gpu(program=str(tool), timeout=0.05).run()
    assert (result.status, result.code, result.jobs) == ("fail", "hung", GPU_JOBS)


def test_turns_itself_on_where_there_is_a_gpu_even_a_broken_one(install, tmp_path, monkeypatch):
    monkeypatch.setattr(gpu, "PCI_DEVICES", tmp_path / "pci")
    install("nvidia-smi", {"*": report({})})
    assert Gpu.detect() == {"gpu": {}}
    install("nvidia-smi", {"*": "NVIDIA-SMI has failed because it couldn't communicate"})
    assert Gpu.detect() == {}
    (tmp_path / "pci/card").mkdir(parents=True)
    (tmp_path / "pci/card/vendor").write_text("0x10de\n")
    (tmp_path / "pci/card/class").write_text("0x030200\n")
    assert Gpu.detect() == {"gpu": {}}


@pytest.mark.parametrize(
    ("output", "status", "code"),
    [
        ("No devices were found\n", "unknown", "not_present"),
        (report(), "unknown", "not_present"),
        ("Failed to initialize NVML: Driver/library version mismatch\n", "fail", "driver_mismatch"),
        ("Failed to initialize NVML: Insufficient Permissions\n", "unknown", "no_permission"),
        ("Failed to initialize NVML: Driver Not Loaded\n", "fail", "no_driver"),
        (f"{report({})}WARNING: infoROM is corrupted at gpu 0000:40:00.0\n", "warn", "inforom"),
        ("|ERR!   33C    P8    ERR! / 111W |\n", "warn", "sensor"),
        (report({"fan_speed": "Unknown Error"}), "warn", "sensor"),
        (report({"power_readings/power_draw": "Unknown Error"}), "unknown", "sensor"),
    ],
    ids=lambda value: value[-30:],
)
def test_each_complaint_of_nvidia_smi_has_its_verdict(output, status, code):
    result = Gpu().judge(output)
    assert (result.status, result.code) == (status, code)
