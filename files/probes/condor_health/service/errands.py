"""Work that may block (tools, disks) runs in a child, so the supervisor never waits for it."""

from __future__ import annotations

from collections.abc import Callable

from ..system import journal
from ..system.forking import CRASHED, exit_status, fork
from ..system.tools import NodeError

TOOL_TIMEOUT = 30
Done = Callable[[int], None]


class Errands:
    def __init__(self) -> None:
        self._running: dict[str, tuple[int, Done | None]] = {}

    @property
    def idle(self) -> bool:
        return not self._running

    def busy(self, name: str) -> bool:
        return name in self._running

    def start(self, name: str, work: Callable[[], int], done: Done | None = None) -> bool:
        """`work` returns an exit status, which `done` later gets in the supervisor.

        Returns False, and does nothing, while an errand of the same name is under way.
        """
        if self.busy(name):
            return False
        try:
            self._running[name] = fork(work, keep=[journal.DESCRIPTOR]), done
        except OSError as error:
            journal.error(f"cannot start a process to {name}: {error.strerror}")
            if done:
                done(CRASHED)
        return True

    def reap(self) -> None:
        for name, (pid, done) in list(self._running.items()):
            status = exit_status(pid)
            if status is not None:
                del self._running[name]
                if done:
                    done(status)


def attempt(work: Callable[..., object], *arguments: object, quiet: bool = False) -> int:
    """Runs inside an errand: 0 if it worked, else 1 and a line in the journal."""
    try:
        work(*arguments)
    except NodeError as error:
        if not quiet:
            journal.warning(str(error))
        return 1
    return 0
