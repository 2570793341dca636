"""The states that tests start from. Each is made when it is first asked for."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from lab.waiting import wait_until

from .guest import Guest
from .machine import device

STRICT = {
    "condor_health_ipmi_access": "udev",
    "condor_health_errors_panic": ["/spare"],
    "condor_health_allow_poweroff": True,
    "condor_health_poweroff_after": "5s",
    "condor_health_spare_state_dir": "/spare/condor-health",
    "condor_health_checks__10_site": {
        "execute": {"on_fail": "poweroff"},
        "root": {"on_fail": "poweroff"},
    },
}
# Buffered writes, as most jobs make: they succeed on a dead disk until the kernel flushes them.
WRITER = "while :; do echo 'a line of results' >>results; sleep 0.2; done"


def _install(guest):
    guest.wait_booted()
    guest.playbook()


def _move_execute_to_xfs(guest):
    guest.node.run(
        "systemctl stop condor condor-health && umount /execute"
        f" && mkfs.xfs -q -f -L execute {device('execute')}"
        " && sed -i '/execute/s/ext4/xfs/' /etc/fstab && systemctl daemon-reload"
        " && mount /execute && chown condor: /execute && systemctl start condor-health condor"
    )


def _start_writers(guest):
    guest.submit(WRITER, count=2).wait_started(count=2)


# name: (the snapshot it is made from, how)
RECIPES = {
    "ext4": (None, _install),
    "xfs": ("ext4", _move_execute_to_xfs),
    "ext4-writing": ("ext4", _start_writers),
    "xfs-writing": ("xfs", _start_writers),
    "strict": ("ext4", lambda guest: guest.playbook(STRICT)),
}


def resume(guest, name):
    parent, make = RECIPES[name]
    if not guest.has_snapshot(name):
        if parent:
            resume(guest, parent)
        else:
            guest.start()
        make(guest)
        _save_open(guest, name)
    guest.start(name)
    guest.node.wait_open()
    return guest


def _save_open(guest, name):
    guest.node.wait_open()
    wait_until(lambda: guest.collector_ad()["NODE_IS_HEALTHY"], "the collector to see it open")
    guest.node.run("sync")
    guest.save(name)


@contextmanager
def open_guest():
    """The guest in $GUEST_FOLDER, or else a new one. One that is running counts as converged."""
    with tempfile.TemporaryDirectory(prefix="guest-", dir="/var/tmp") as scratch:
        guest = Guest(Path(os.environ.get("GUEST_FOLDER", scratch)))
        handed_over = guest.state() == "running"
        if handed_over:
            _save_open(guest, "ext4")
            for derived in RECIPES.keys() - {"ext4"}:
                guest.forget(derived)
        try:
            yield guest
        finally:
            guest.stop()
            if handed_over:
                guest.start("ext4")
