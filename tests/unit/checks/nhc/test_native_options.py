"""The options that native checks have so that they can judge as NHC does."""

import pytest

from condor_health.checks import hardware, load
from condor_health.checks.disk_free import DiskFree, Usage
from condor_health.checks.process import ProcessCheck


@pytest.mark.parametrize(("used", "status"), [(890, "ok"), (891, "fail")])
def test_used_percent_rounds_up_as_df_does(used, status):
    usage = Usage(size=1100, used=used, free=1000 - used, inodes=1000, free_inodes=1000 - used)
    assert DiskFree(path="/x", max_used_percent=90).judge(usage).status == status
    assert DiskFree(path="/x", max_used_inodes_percent=90).judge(usage).status == status


def test_used_percent_replaces_the_default_limit():
    usage = Usage(size=100, used=97, free=3, inodes=0, free_inodes=0)
    assert DiskFree(path="/x", max_used_percent=98).judge(usage).status == "ok"


def test_if_mounted_spares_only_a_plain_folder(tmp_path):
    assert DiskFree(path=str(tmp_path), min_free="9999P", if_mounted=True).run().status == "ok"
    assert DiskFree(path="/", min_free="9999P", if_mounted=True).run().code == "low_space"


@pytest.mark.parametrize(("per", "limit"), [("node", 2), ("core", 8), ("thread", 16)])
def test_load_limit_counts_for_each_cpu(monkeypatch, per, limit):
    monkeypatch.setattr(load, "count_cpus", lambda: {"cores": 4, "threads": 8})
    check = load.Load(max_5m=2, max_per=per)
    assert [check.judge(f"0 {each} 0").status for each in (limit - 0.01, limit)] == ["ok", "fail"]


def test_all_caches_may_count_as_free(tmp_path, monkeypatch):
    kib = {"MemTotal": 99, "MemFree": 1, "MemAvailable": 0, "Buffers": 2, "Cached": 4}
    kib |= {"SwapCached": 50, "SwapTotal": 0, "SwapFree": 0}
    (tmp_path / "meminfo").write_text("".join(f"{key}: {n} kB\n" for key, n in kib.items()))
    monkeypatch.setattr(hardware, "MEMINFO", tmp_path / "meminfo")
    statuses = [
        hardware.Hardware(min_free_memory=least, all_caches_free=flag, edac=False).run().status
        for least, flag in (("7K", True), ("8K", True), ("7K", False))
    ]
    assert statuses == ["ok", "fail", "fail"]


def test_daemon_that_is_absent_with_its_user_is_missing():
    assert ProcessCheck(name="no-such-daemon", user="no-such-user").run().code == "missing"
