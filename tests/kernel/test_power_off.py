"""The manager has a disk of its own, so it goes on offering jobs when the node's root is gone."""

import json

import pytest

from lab import wait_until

MOVE_LOGS = (
    "systemctl stop condor && cp -a /var/log/condor /spare/log"
    " && mount --bind /spare/log /var/log/condor && systemctl start condor"
)
# No ssh login to the node works without its root disk, but the manager shares its kernel.
STATUS = "/proc/1/root/run/condor-health/status.json"


@pytest.mark.parametrize("logs_survive", [False, True], ids=["logs-on-root", "logs-elsewhere"])
def test_no_job_starts_after_the_root_disk_is_pulled(resume, logs_survive):
    guest = resume("ext4")
    # HTCondor exits when it cannot log. With its logs elsewhere, only the gate stops jobs.
    if logs_survive:
        guest.node.run(MOVE_LOGS)
        guest.node.wait_open()
    # So that all that a job needs is in the page cache.
    guest.submit().wait_finished()
    address = guest.node.ad()["MyAddress"]

    guest.unplug("root")
    wait_until(lambda: json.loads(guest.manager.read(STATUS))["closed"], "the probe to close")
    if logs_survive:
        ask = ["condor_status", "-direct", address, "-af", "NODE_IS_HEALTHY"]
        wait_until(lambda: set(guest.manager.output(ask).split()) == {"false"}, "a closed startd")
    jobs = guest.submit(count=4)
    guest.wait_negotiations(2)
    assert not jobs.starts()
    assert not jobs.events("held")
    assert guest.state() == "running"


def assert_comes_back_latched_until_release(guest, check):
    guest.power_cycle()
    guest.wait_booted()
    guest.node.wait_closed("powered off")
    guest.node.probe.wait_ready()
    wait_until(lambda: guest.node.probe.status()["checks"][check]["status"] == "ok", "a sound disk")
    job = guest.submit()
    guest.wait_negotiations(1)
    assert not job.events()
    guest.node.probe.run("release", check=True)
    job.wait_finished()


def test_a_node_without_its_root_disk_powers_off_and_comes_back_latched(resume):
    guest = resume("strict")
    # As on a node whose jobs have filled its memory: nothing more can be read or run.
    guest.node.run("echo 3 >/proc/sys/vm/drop_caches")
    guest.unplug("root")
    guest.wait_powered_off()
    assert_comes_back_latched_until_release(guest, "root")


def test_a_node_without_its_execute_disk_powers_off_and_comes_back_latched(resume):
    guest = resume("strict")
    guest.node.probe.configure(spare_state_dir=None)
    guest.unplug("execute")
    guest.wait_powered_off()
    assert_comes_back_latched_until_release(guest, "execute")
    assert "powering off for execute" in guest.node.journal()
