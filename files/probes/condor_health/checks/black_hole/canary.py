"""Does what every job needs, with no job: writes to EXECUTE, and runs the site's programs."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Sequence

from ...system.programs import run_program

# Jobs are being lost meanwhile, and a slow node is not a black hole.
_TIMEOUT = 5
_MAX_OUTPUT = 1 << 16
# An empty file can be made on a full disk.
_PAYLOAD = 1 << 16
_IN_FOLDER = ("/bin/sh", "-c", 'cd "$0" && exec "$@"')


class Canary:
    """Believes a part's failure only if that part has passed here before.

    A site's wrapper may need a real job's environment, and so fail on every healthy node.
    """

    def __init__(self, execute: str | None, wrapper: str | None, command: Sequence[str]) -> None:
        self._execute, self._wrapper, self._command = execute, wrapper, command
        self.trusted: set[str] = set()
        # What the last run found, by part.
        self.faults: dict[str, str] = {}
        self.ran_at = 0.0

    def run(self, now: float) -> str:
        """The first fault that is to be believed, or ""."""
        found: dict[str, str | None] = {}
        if self._execute:
            found["execute"] = _write(self._execute)
        if self._wrapper:
            found["wrapper"] = _run("the job wrapper", [self._wrapper, "/bin/true"])
        if self._command:
            found["command"] = _run("the canary", self._command)
        self.ran_at = now
        self.faults = {part: fault for part, fault in found.items() if fault}
        self.trusted |= {part for part, fault in found.items() if fault == ""}
        return next((fault for part, fault in self.faults.items() if part in self.trusted), "")

    def job_did_well(self, started: float, now: float) -> None:
        """What fails while real jobs succeed says nothing about them, if it still fails now."""
        if started > self.ran_at and self.trusted & self.faults.keys():
            self.run(now)
            self.trusted -= self.faults.keys()


def _write(folder: str) -> str:
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(os.urandom(_PAYLOAD))
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        return f"{folder} cannot be written ({error.strerror})"
    return ""


def _run(what: str, argv: Sequence[str]) -> str | None:
    """The fault, "" for none, or None if it cannot tell."""
    try:
        with tempfile.TemporaryDirectory(prefix="condor-health-") as scratch:
            done = run_program(
                [*_IN_FOLDER, scratch, *argv],
                _TIMEOUT,
                max_output=_MAX_OUTPUT,
                env={"_CONDOR_SCRATCH_DIR": scratch},
            )
    except OSError:
        return None
    if done.timed_out or done.flooded:
        return None
    if done.status == 0:
        return ""
    said = (done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2][:200]
    return f"{what} {argv[0]} exits {done.status}" + (f" ({said})" if said else "")
