"""Faults of a node's filesystems. All stay inside its container."""

import shlex

from .layout import EXECUTE
from .waiting import wait_until

_UNDO = "/run/lab/undo"


class Faults:
    """The way to undo each fault is kept on the node, so that a later run can still mend it."""

    def __init__(self, node):
        self.node = node

    def fill(self, path=EXECUTE):
        """Leaves no free byte, even after running jobs have deleted their files."""
        size = self._small_tmpfs_size(path)
        # A tmpfs cannot shrink below what it holds, so free space is taken as it appears.
        unit = f"lab-fill{_slug(path)}"
        filler = f"{path}/lab-filler"
        keep_full = (
            "import os, sys, time\n"
            "file = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND)\n"
            "while True:\n"
            "    try: os.write(file, bytes(1 << 16))\n"
            "    except OSError: time.sleep(0.05)\n"
        )
        self._inject(
            f"head -c {size} /dev/zero > {filler}; systemd-run -q --collect --unit {unit}"
            f" python3 -IS -c {shlex.quote(keep_full)} {filler}",
            undo=f"systemctl stop {unit}; rm -f {filler}",
        )

    def exhaust_inodes(self, path=EXECUTE):
        self._small_tmpfs_size(path)
        self._inject(
            f"mkdir {path}/lab-inodes && cd {path}/lab-inodes"
            " && { seq $(stat -f -c %d .) | xargs touch || true; }",
            undo=f"rm -rf {path}/lab-inodes",
        )

    def make_read_only(self, path=EXECUTE):
        # A remount is refused while a job has a file open; a read-only mount on top is not.
        self._inject(f"mount --bind -o ro {path} {path}", undo=f"umount --lazy {path}")

    def unmount(self, path=EXECUTE):
        """Running jobs keep their files, and mending brings the same volume back."""
        parked = f"/run/lab/parked{_slug(path)}"
        self._inject(
            f"mkdir -p {parked} && mount --bind --make-private {path} {parked}"
            f" && umount --lazy {path}",
            undo=f"mount --bind {parked} {path} && umount --lazy {parked}",
        )

    def mount_share(self, path):
        """Mounts an empty network share (type fuse.sshfs) that `hang_share` can stall."""
        if not self._mounted(path):
            server = f"python3 -I /opt/lab/stalling_fuse.py {path} /run/lab/hang{_slug(path)}"
            self.node.run(f"mkdir -p {path} && systemd-run -q {server}")
            wait_until(lambda: self._mounted(path), f"{path} to be mounted", interval=0.1)

    def hang_share(self, path):
        assert self._mounted(path), "call mount_share first"
        flag = f"/run/lab/hang{_slug(path)}"
        self._inject(f"touch {flag}", undo=f"rm {flag}")

    def mend(self):
        """Undoes every fault, the latest first."""
        self.node.run(f"if [ -e {_UNDO} ]; then tac {_UNDO} | sh; rm {_UNDO}; fi")

    def _inject(self, command, undo):
        self.node.run(f"mkdir -p /run/lab && ({command}) && echo {shlex.quote(undo)} >> {_UNDO}")

    def _mounted(self, path):
        return f" {path} " in self.node.read("/proc/self/mounts")

    def _small_tmpfs_size(self, path):
        kind, blocks, block = self.node.output(["stat", "-f", "-c", "%T %b %S", path]).split()
        size = int(blocks) * int(block)
        assert kind == "tmpfs", f"filling {path} would fill the host's disk"
        assert size <= 1 << 30, f"filling {path} would use up the host's memory"
        return size


def _slug(path):
    return path.replace("/", "-")
