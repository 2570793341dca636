"""Results that stop GPU work and leave CPU jobs alone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from ...common.gpu_names import GPU_NAME, SETTLED_ATTRIBUTE
from ...result import Result, fail, worst

GPU_JOBS = "(TARGET.RequestGPUs > 0) =?= true"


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
