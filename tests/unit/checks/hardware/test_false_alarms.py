"""Healthy nodes that look sick."""

import json

import pytest

from condor_health.checks import raid
from condor_health.checks._shared import local_disks
from condor_health.checks.event_log import EventLog
from condor_health.checks.gpu.nvidia_report import parse_report
from condor_health.checks.kernel_log.meanings import classify
from condor_health.checks.smart import Smart
from condor_health.policy.verdict import STARTING, effect_of
from condor_health.result import unknown


@pytest.mark.parametrize(
    "message",
    [
        "EDAC MC0: UE x[4242] vsyscall attempted with vsyscall=none ip:ffffffffff600000",
        "EDAC MC0: UE x: vmalloc error: size 4096, failed to allocate pages",
        "XFS (sda3): corruption_test should use fallocate; XFS_IOC_{ALLOC,FREE}SP unsupported",
    ],
)
def test_a_process_name_is_no_kernel_fault(message):
    assert classify(message) is None


def test_a_process_name_does_not_change_the_gpu_reports_format():
    gpu = '<gpu id="00000000:01:00.0"><process_name>a=NVSMI LOG=</process_name></gpu>'
    assert parse_report(f"<nvidia_smi_log>{gpu}</nvidia_smi_log>").whole


@pytest.mark.parametrize(("asc", "status"), [(0x0B, "warn"), (0x5D, "fail")])
def test_a_warm_sas_disk_only_warns(asc, status):
    health = {"passed": False, "scsi": {"asc": asc, "ascq": 1}}
    report = {"smartctl": {}, "device": {"name": "/dev/sda"}, "smart_status": health}
    assert Smart().explain(json.dumps(report)).status == status


def test_an_nvme_namespace_with_no_controller_is_not_local(tmp_path, monkeypatch):
    device = tmp_path / "devices/virtual/nvme-subsystem/nvme-subsys1/nvme1n1"
    device.mkdir(parents=True)
    (tmp_path / "class/block").mkdir(parents=True)
    (tmp_path / "class/block/nvme1n1").symlink_to(device)
    monkeypatch.setattr(local_disks, "SYS", tmp_path)
    assert not local_disks.is_local_disk("nvme1n1")


def test_a_stray_md_superblock_is_ignored_by_default(tmp_path, monkeypatch):
    monkeypatch.setattr(raid, "MDSTAT", tmp_path / "mdstat")
    monkeypatch.setattr(raid, "in_container", lambda: False)
    raid.MDSTAT.write_text(
        "Personalities :\nmd127 : inactive sdb1[1](S)\n  9 blocks\nunused devices: <none>\n"
    )
    assert raid.Raid(**raid.Raid.detect()["raid"]).run().status == "ok"


def test_a_slow_event_log_does_not_keep_a_booting_node_closed():
    assert effect_of(EventLog(), unknown(STARTING, "")) == "none"
