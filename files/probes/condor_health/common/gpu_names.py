"""The names by which the kernel, vendors' tools and HTCondor know a GPU."""

from __future__ import annotations

import re

# The bad GPUs that the running startd has taken offline; see condor/gpus.py.
SETTLED_ATTRIBUTE = "NodeHealthOfflineGpus"
PCI_ADDRESS = r"[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}"
GPU_NAME = r"[A-Za-z0-9_./:-]{1,100}"
# HTCondor names a GPU by the first eight digits, unless told otherwise.
GPU_UUID = r"GPU-[0-9a-f]{8}[0-9a-f-]{0,28}"


def pci_address(text: str) -> str | None:
    """One spelling for a tool's 00000000:3B:00.0 and the kernel's PCI:0000:3b:00."""
    match = re.search(PCI_ADDRESS, text)
    if not match:
        return None
    domain, _, rest = match[0].lower().partition(":")
    return f"{int(domain, 16):04x}:{rest}"


def gpu_name(address: str, uuid: str | None) -> str:
    """Both names by which a startd may know a GPU, as ADDRESS/UUID."""
    return f"{address}/{uuid}" if re.fullmatch(GPU_UUID, uuid or "") else address


def is_partition(*names: object) -> bool:
    """HTCondor marks a part of a GPU in its id or its device's name."""
    return any("MIG" in str(name) for name in names)
