"""Work that may never return, kept off a check's own thread."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable


class Background:
    """Runs `work` in the background, one run at a time, and keeps how the last run ended."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._work = work
        self._thread: threading.Thread | None = None
        self.started = float("-inf")
        self.has_finished = False
        self.error: OSError | None = None

    @property
    def running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    @property
    def age(self) -> float:
        return time.monotonic() - self.started

    def start(self) -> bool:
        """False if the last run is still out."""
        if self.running:
            return False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        self.started = time.monotonic()
        return True

    def wait(self, seconds: float) -> None:
        if self._thread and self.running:
            self._thread.join(max(0, seconds))

    def _run(self) -> None:
        try:
            self._work()
        except OSError as error:
            self.error = error.with_traceback(None)
        else:
            self.error = None
        self.has_finished = True
