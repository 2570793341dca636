import pytest

from kernel.guest.disk_faults import FAULTS, remount_read_only
from lab import wait_until


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("state", ["ext4", "ext4-writing", "xfs", "xfs-writing"])
def test_a_dead_execute_disk_closes_the_node(resume, state, fault):
    guest = resume(state)
    FAULTS[fault](guest, "execute")
    # By name, since the kernel's log and fstab's mounts may close the node as well.
    wait_until(lambda: "execute:" in guest.collector_ad()["NodeHealthFaults"], "the fault's name")
    assert guest.collector_ad()["NODE_IS_HEALTHY"] is False
    assert guest.node.ad()["NodeHealthGate"] is None


def test_a_job_waits_while_execute_is_read_only_and_runs_once_it_is_mended(resume):
    guest = resume("ext4")
    remount_read_only(guest, "execute")
    guest.node.wait_closed("/execute is read-only")
    job = guest.submit()
    guest.wait_negotiations(1)
    assert not job.events()
    guest.node.run("mount -o remount,rw /execute")
    assert job.wait_finished()[0].exit_code == 0
