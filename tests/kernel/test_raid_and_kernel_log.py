from kernel.guest.disk_faults import offline_command
from kernel.guest.machine import device
from lab import stays


def test_a_degraded_array_closes_the_node_until_it_is_rebuilt(resume):
    node = resume("ext4").node
    first, second = device("blank1"), device("blank2")
    node.run(f"mdadm --create /dev/md0 --run -l 1 -n 2 --size 16M --assume-clean {first} {second}")
    node.probe.configure({"raid": {"type": "raid", "interval": 1}}, keep_checks=True)
    node.wait_open()
    node.run(f"mdadm /dev/md0 --fail {second}")
    node.wait_closed("md0 has 1 of 2 members")
    node.run(f"mdadm /dev/md0 --remove {second} --add {second}")
    node.wait_open()


def test_an_io_error_closes_the_node_and_its_line_does_not_count_again_after_it_expires(resume):
    node = resume("ext4").node
    node.probe.configure({"kernel_log": {"expire": "15s", "clear_after": 0}}, keep_checks=True)
    node.wait_open()
    # An offline disk cannot be opened, so it is opened first.
    read = f"exec 3<{device('blank1')}; {offline_command('blank1')}; dd bs=1M skip=99 count=1 <&3"
    assert "Input/output error" in node.run(read, check=False).stderr
    assert node.wait_closed()["NodeHealthCause"] == "kernel_log:disk_error"
    node.wait_open()

    # With nothing remembered, only the line's age can tell the probe that it is old.
    node.run("systemctl stop condor-health && find /run/condor-health -type f -delete")
    node.probe.restart()
    assert "I/O error" in node.output("dmesg")
    node.wait_open()
    stays(node.is_open, "the node to be open", seconds=5)
    assert node.probe.status()["checks"]["kernel_log"]["status"] == "ok"
