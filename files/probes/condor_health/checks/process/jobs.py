"""Tells the processes of jobs from the node's own."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ...system import sysfs

if TYPE_CHECKING:
    from psutil import Process

FIRST_ORDINARY_UID = 1000
_CONDOR_CGROUP = re.compile(r"/(htcondor|condor\.service)(\.slice|/|$)", re.MULTILINE)


def belongs_to_job(process: Process) -> bool:
    """The user alone does not tell: a job can run a setuid program under any name."""
    ancestors = process.parents()
    if any(_name(ancestor) == "condor_starter" for ancestor in ancestors):
        return True
    # A job's process that has left its parent is still in HTCondor's cgroup.
    if not _CONDOR_CGROUP.search(sysfs.read(f"/proc/{process.pid}/cgroup")):
        return False
    return not any(
        _name(each) == "condor_master" and each.uids().real < FIRST_ORDINARY_UID
        for each in (process, *ancestors)
    )


def short_name(pid: int) -> str:
    """The kernel's name for a process, cut at 15 bytes. Unlike its arguments, it cannot hang."""
    return sysfs.read(f"/proc/{pid}/comm")


def _name(process: Process) -> str:
    return short_name(process.pid)
