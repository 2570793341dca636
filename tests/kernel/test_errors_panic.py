from kernel.guest.disk_faults import ext4_error_command
from kernel.guest.image import OVERLAY
from kernel.guest.snapshots import STRICT
from lab import wait_until

FSTAB = (OVERLAY / "etc/fstab").read_text()
RECORD = "/var/lib/condor-health/errors-panic.json"


def live_options(node, mount_point):
    """Those of the mount and those of its filesystem, the defaults too."""
    listing = node.output(
        f"findmnt -no VFS-OPTIONS {mount_point} | tr , '\\n'"
        f"; cat /proc/fs/ext4/$(basename $(findmnt -no SOURCE {mount_point}))/options"
    )
    return set(listing.split())


def assert_an_error_panics(guest, disk):
    guest.node.run(f"(sleep 0.5; {ext4_error_command(disk)}) >/dev/null 2>&1 &")
    wait_until(lambda: "Kernel panic - not syncing: EXT4-fs" in guest.console(), "a panic")


def test_the_guest_reboots_cleanly_then_panics_on_an_error_and_comes_back_latched(resume):
    guest = resume("strict")
    assert guest.node.read("/etc/fstab") == FSTAB.replace(
        "/spare\text4\terrors=remount-ro", "/spare\text4\terrors=panic"
    )
    guest.node.probe.configure(latch_count=1)
    guest.reboot()
    assert guest.node.systemctl("is-system-running", "--wait") == "running"
    guest.node.wait_open()
    assert guest.node.output("stat -c '%G %a' /dev/ipmi0") == "condor 660"
    guest.node.run("sync")
    assert_an_error_panics(guest, "spare")

    guest.power_cycle()
    guest.wait_booted()
    guest.node.wait_closed("the node crashed")


def test_the_option_takes_effect_without_a_reboot(resume):
    assert_an_error_panics(resume("strict"), "spare")


def test_a_remount_under_running_jobs_keeps_the_other_live_options(resume):
    guest = resume("ext4-writing")
    node = guest.node
    node.run("mount -o remount,noatime,dev,commit=9 /execute")
    before = live_options(node, "/execute")

    result = guest.module("errors_panic", path="/execute")
    assert (result["fstab_changed"], result["live_changed"]) == (True, True)
    assert live_options(node, "/execute") == before - {"errors=continue"} | {"errors=panic"}

    assert (
        guest.module("errors_panic", path="/execute", state="absent")["live_errors"] == "continue"
    )
    assert live_options(node, "/execute") == before
    assert node.read("/etc/fstab") == FSTAB


def test_xfs_is_refused_and_fstab_is_unchanged(resume):
    guest = resume("xfs")
    before = guest.node.read("/etc/fstab")
    assert "/execute is xfs" in guest.module("errors_panic", path="/execute")["msg"]
    assert guest.node.read("/etc/fstab") == before


def test_removing_the_role_restores_the_mount_and_the_bmc_device(resume):
    guest = resume("strict")
    guest.playbook({**STRICT, "condor_health_state": "absent"})
    assert guest.node.read("/etc/fstab") == FSTAB
    assert "errors=remount-ro" in live_options(guest.node, "/spare")
    assert not guest.node.exists(RECORD)
    assert guest.node.output("stat -c '%G %a' /dev/ipmi0") == "root 600"
