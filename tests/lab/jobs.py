"""Real jobs, followed through their event log."""

import re
import secrets
from dataclasses import dataclass, field
from datetime import datetime

from .waiting import wait_until

_KINDS = {1: "started", 4: "evicted", 5: "finished", 7: "exception", 9: "removed", 12: "held"}
_RECORD = re.compile(r"^(\d+) \((\d+)\.(\d+)\.\d+\) (\S+ \S+)Z (.*?)^\.\.\.$", re.M | re.S)


@dataclass(frozen=True)
class Event:
    # One of the values of _KINDS.
    kind: str
    job: str
    # As from time.time(): containers share the host's clock.
    time: float
    # Where this attempt ran; "" unless it got as far as starting.
    slot: str
    text: str = field(repr=False)

    @property
    def node(self):
        return self.slot.partition("@")[2]

    @property
    def exit_code(self):
        found = re.search(r"return value (\d+)", self.text)
        return int(found[1]) if found else None


class Jobs:
    """One cluster of jobs."""

    def __init__(self, manager, user, script, count, commands):
        self.manager, self.count = manager, count
        self.folder = f"/home/{user}/jobs-{secrets.token_hex(4)}"
        description = {
            "executable": "job.sh",
            "log": "events.log",
            "should_transfer_files": "yes",
            "request_memory": "32",
            "request_disk": "64",
            **commands,
        }
        lines = "".join(f"{key} = {value}\n" for key, value in description.items())
        manager.run(
            f"mkdir {self.folder} && cd {self.folder} && cat > job.sh && chmod +x job.sh"
            " && head -c 8192 /dev/zero > input.dat",
            user=user,
            stdin=f"#!/bin/sh\n{script}\n",
        )
        submitted = manager.output(
            f"cd {self.folder} && condor_submit -terse -",
            user=user,
            stdin=f"{lines}queue {count}\n",
        )
        self.cluster = int(submitted.partition(".")[0])

    def events(self, kind=None, node=None, since=0):
        events = _parse_log(self.manager.read(f"{self.folder}/events.log"))
        return [
            event
            for event in events
            if kind in (None, event.kind)
            and (node is None or event.node == str(node))
            and event.time >= since
        ]

    def starts(self, node=None, since=0):
        return self.events("started", node, since)

    def finished(self, node=None, since=0):
        return self.events("finished", node, since)

    def wait_started(self, node=None, since=0, count=1, **options):
        return self._wait(self.starts, node, since, count, options)

    def wait_finished(self, node=None, since=0, count=None, **options):
        """Waits for all the jobs, unless `count` is given."""
        return self._wait(self.finished, node, since, count or self.count, options)

    def remove(self):
        self.manager.run(["condor_rm", self.cluster], check=False)

    def _wait(self, select, node, since, count, options):
        def enough():
            events = select(node, since)
            assert len(events) >= count, f"{len(events)} of them"
            return events

        what = f"{count} {select.__name__} of cluster {self.cluster} on {node or 'any node'}"
        return wait_until(enough, what, **options)


def _parse_log(log):
    running = {}
    for number, cluster, process, stamp, text in _RECORD.findall(log):
        kind, job = _KINDS.get(int(number)), f"{int(cluster)}.{int(process)}"
        if kind == "started":
            slot = running[job] = re.search(r"SlotName: (\S+)", text)[1]
        elif kind:
            slot = running.pop(job, "")
        else:
            continue
        yield Event(kind, job, datetime.fromisoformat(f"{stamp}+00:00").timestamp(), slot, text)
