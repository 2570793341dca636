"""Reads the kernel's one-value files."""

from __future__ import annotations

import os
from pathlib import Path

SYS = Path("/sys")


def read(path: str | Path) -> str:
    """Empty if the file is gone, or if the driver has no value just now."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 8192).decode(errors="replace").strip()
        finally:
            os.close(descriptor)
    except OSError:
        return ""


def numbered(folder: str, stem: str) -> list[str]:
    """The paths of `cpu0`, `cpu1` and so on in a folder of sysfs. Far cheaper than a glob."""
    try:
        names = os.listdir(f"{SYS}/{folder}")
    except OSError:
        return []
    found = (name for name in names if name.startswith(stem) and name[len(stem) :].isdecimal())
    return [f"{SYS}/{folder}/{name}" for name in sorted(found)]


def disk_signs(device: int, source: str) -> list[str]:
    """Files whose content changes when a volume's disk goes offline, vanishes or has errors."""
    block = SYS / "dev/block" / f"{os.major(device)}:{os.minor(device)}"
    if not block.exists() and source.startswith("/dev/"):
        # btrfs makes up its device numbers.
        block = SYS / "class/block" / Path(source).resolve().name
    if not block.exists():
        return []
    errors = SYS / "fs/ext4" / block.resolve().name / "errors_count"
    return [str(sign) for sign in (errors, *_disk_states(block)) if sign.exists()]


def _disk_states(block: Path) -> list[Path]:
    block = block.resolve()
    disk = block.parent if (block / "partition").exists() else block
    # LVM, md and dm-crypt list the devices beneath them.
    beneath = [state for lower in disk.glob("slaves/*") for state in _disk_states(lower)]
    state = disk / "device/state"
    return beneath or [state if state.exists() else disk / "dev"]


def count_cpus() -> dict[str, int]:
    """From sysfs, which has one layout on every architecture and leaves out offline CPUs."""
    sockets, cores, threads = set(), set(), 0
    for cpu in numbered("devices/system/cpu", "cpu"):
        if siblings := read(f"{cpu}/topology/thread_siblings_list"):
            threads += 1
            if siblings not in cores:
                cores.add(siblings)
                sockets.add(read(f"{cpu}/topology/physical_package_id"))
    return {"sockets": len(sockets), "cores": len(cores), "threads": threads}
