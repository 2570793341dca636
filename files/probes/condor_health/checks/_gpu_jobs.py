"""Results that stop GPU work and leave CPU jobs alone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from ..result import Result, fail, worst

GPU_JOBS = "(TARGET.RequestGPUs > 0) =?= true"
# The bad GPUs that the running startd has taken offline; see service/gpus.py.
SETTLED_ATTRIBUTE = "NodeHealthOfflineGpus"
PCI_ADDRESS = r"[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:[0-9A-Fa-f]{2}"
GPU_NAME = r"[A-Za-z0-9_./:-]{1,100}"
# HTCondor names a GPU by the first eight digits, unless told otherwise.
GPU_UUID = r"GPU-[0-9a-f]{8}[0-9a-f-]{0,28}"


def pci_address(text: str) -> str | None:
    """One spelling for nvidia-smi's 00000000:3B:00.0 and the kernel's PCI:0000:3b:00."""
    match = re.search(PCI_ADDRESS, text)
    if not match:
        return None
    domain, _, rest = match[0].lower().partition(":")
    return f"{int(domain, 16):04x}:{rest}"


def gpu_name(address: str, uuid: str | None) -> str:
    """Both names by which a startd may know a GPU, as ADDRESS/UUID."""
    return f"{address}/{uuid}" if re.fullmatch(GPU_UUID, uuid or "") else address


def gpu_fault(code: str, message: str, gpu: str | None = None) -> Result:
    """With no GPU named, all GPU jobs are turned away."""
    if gpu is None or not re.fullmatch(GPU_NAME, gpu):
        return fail(code, message, jobs=GPU_JOBS)
    return replace(fail(code, message, jobs=_jobs_on([gpu])), gpus=(gpu,))


def worst_with_gpus(results: Iterable[Result], otherwise: str = "") -> Result:
    """Like `worst`, and turns away every job that any of the failures does."""
    widest_first = sorted(results, key=lambda result: (bool(result.jobs), bool(result.gpus)))
    result = worst(widest_first, otherwise)
    gpus = sorted({gpu for each in widest_first for gpu in each.gpus})
    return replace(result, gpus=tuple(gpus), jobs=_jobs_on(gpus) if result.gpus else result.jobs)


def _jobs_on(gpus: list[str]) -> str:
    # Until the startd has them offline, it may give them to any new job. Jobs that already run
    # are left out of that, because `on_fail: evict` uses the same expression.
    settled = " && ".join(
        f'stringListsIntersect("{gpu}", MY.{SETTLED_ATTRIBUTE}) =?= true' for gpu in gpus
    )
    running = 'stringListsIntersect(MY.Activity, "Busy,Suspended,Retiring") =?= true'
    # Static slots and claims that are reused keep an offline GPU.
    holds_one = (
        "MY.PartitionableSlot =!= true"
        " && stringListsIntersect(MY.AssignedGPUs, MY.OfflineGPUs) =?= true"
    )
    return f"{GPU_JOBS} && (!({settled} || {running}) || {holds_one})"
