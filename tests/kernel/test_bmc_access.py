import pytest

from lab import wait_until

TRIES = """
ipmitool chassis status >/dev/null; echo direct $?
sudo -n ipmitool chassis status >/dev/null; echo sudo $?
"""


@pytest.mark.parametrize(
    ("state", "device_access", "has_sudo"),
    [("ext4", "root 600", True), ("strict", "condor 660", False)],
    ids=["sudo", "udev"],
)
def test_the_probe_reads_the_bmc_and_a_job_cannot(resume, state, device_access, has_sudo):
    guest = resume(state)
    node = guest.node
    wait_until(lambda: node.probe.status()["checks"]["chassis"]["status"] == "ok", "a reading")
    assert node.ad()["DiskFault"] is False
    assert node.output("stat -c '%G %a' /dev/ipmi0") == device_access
    through_sudo = node.run("sudo -n ipmitool chassis status", user="condor", check=False)
    assert (through_sudo.returncode == 0) is has_sudo

    job = guest.submit(f"PATH=/usr/bin; id -un{TRIES}", output="out", error="err")
    job.wait_finished()
    assert guest.manager.read(f"{job.folder}/out").splitlines() == ["alice", "direct 1", "sudo 1"]
    assert "Could not open device" in guest.manager.read(f"{job.folder}/err")
