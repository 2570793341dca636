"""The image that every machine of a pool boots: Debian 13 with its own HTCondor."""

import hashlib
import tempfile
from pathlib import Path

from .host import STATE, locked, podman, run

PACKAGES = (
    "condor dbus e2fsprogs fuse3 mdadm monitoring-plugins-basic mount procps"
    " python3 python3-apt python3-jinja2 python3-prometheus-client python3-psutil sudo systemd"
    " systemd-sysv udev"
)
# These would reach for the host's kernel or devices, send multicast, or waste CPU.
MASKED_UNITS = (
    "apt-daily-upgrade.timer apt-daily.timer console-getty.service dev-hugepages.mount"
    " dpkg-db-backup.timer e2scrub_all.timer e2scrub_reap.service fstrim.timer"
    " getty.target mdadm-shutdown.service mdcheck_continue.timer"
    " mdcheck_start.timer mdmonitor-oneshot.timer mdmonitor.service"
    " proc-sys-fs-binfmt_misc.automount sys-fs-fuse-connections.mount sys-kernel-config.mount"
    " sys-kernel-debug.mount sys-kernel-tracing.mount systemd-binfmt.service"
    " systemd-logind.service systemd-modules-load.service systemd-remount-fs.service"
    " systemd-sysctl.service systemd-udev-trigger.service systemd-udevd-control.socket"
    " systemd-udevd-kernel.socket systemd-udevd.service"
)
USERS = ("alice", "bob", "carol", "dave", "erin")
RECIPE = (
    "--variant=minbase",
    f"--include={PACKAGES}",
    "--dpkgopt=path-exclude=/usr/share/man/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    f'--customize-hook=chroot "$1" systemctl mask {MASKED_UNITS}',
    '--customize-hook=chroot "$1" systemctl enable condor',
    '--customize-hook=sed -i "s/^hosts:.*/hosts: files/" "$1/etc/nsswitch.conf"',
    '--customize-hook=: > "$1/etc/resolv.conf"',
    *(f'--customize-hook=chroot "$1" useradd -m -s /bin/bash {user}' for user in USERS),
    "trixie",
)


def ensure_image():
    """The image's name. Builds it if this recipe has not been built on this machine."""
    name = "localhost/nodehealth-lab:" + hashlib.sha256(repr(RECIPE).encode()).hexdigest()[:12]
    with locked("image"):
        if podman("image", "exists", name, check=False).returncode:
            with tempfile.TemporaryDirectory(dir=STATE) as folder:
                archive = Path(folder, "image.tar")
                run(["mmdebstrap", *RECIPE, archive], timeout=1800)
                podman("import", archive, name, timeout=900)
    return name
