"""The manager has a disk of its own, so it goes on offering jobs when the node's root is gone."""

from lab import wait_until


def test_no_job_starts_after_the_root_disk_is_pulled(resume):
    guest = resume("ext4")
    jobs = guest.submit("sleep 1", count=50)
    jobs.wait_finished(count=1)
    guest.unplug("root")
    wait_until(lambda: not guest.collector_has_open_slot(), "the node to leave the pool")
    pulled = guest.manager.now()
    guest.wait_negotiations(2)
    assert not jobs.starts(since=pulled)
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
    wait_until(lambda: guest.collector_ad()["NodeHealthAction"] == "poweroff", "the announcement")
    guest.wait_powered_off()
    assert_comes_back_latched_until_release(guest, "execute")
