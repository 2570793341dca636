"""Ways for a disk to die. Each takes the guest and the name of one of its SCSI disks."""

from lab.waiting import wait_until

from .machine import device


def _kernel_name(disk):
    return f"$(basename $(readlink {device(disk)}))"


def offline_command(disk):
    return f"echo offline >/sys/block/{_kernel_name(disk)}/device/state"


def set_offline(guest, disk):
    guest.node.run(offline_command(disk))


def remount_read_only(guest, disk):
    # The kernel refuses while any file is open for writing.
    wait_until(lambda: guest.node.run(f"mount -o remount,ro {device(disk)}"), interval=0)


def unplug(guest, disk):
    guest.unplug(disk)


def ext4_error_command(disk):
    return f"echo injected >/sys/fs/ext4/{_kernel_name(disk)}/trigger_fs_error"


FAULTS = {"offline": set_offline, "read-only": remount_read_only, "unplugged": unplug}
