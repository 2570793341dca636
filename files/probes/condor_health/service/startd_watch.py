"""Notices that the startd may have changed its policy, for far less than it costs to ask."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from typing import ClassVar

from ..check import Check
from ..condor.config import Config
from ..result import Result, ok
from ..system.tools import NodeError

# Stands where a check's name would; the colon keeps the two apart.
NAME = "node:startd"
_DRAIN = re.compile(rb"drain request|final draining|no longer draining|draining is complete")
_MOST_READ = 1 << 20
_LOOK_UP_PAUSE = 60
_FILES = ("STARTD_ADDRESS_FILE", "STARTD_LOG")


class StartdWatch(Check):
    """Its result changes with each start, reconfig and drain. A check, as it reads a disk."""

    defaults: ClassVar = {"interval": 2}

    def __init__(self) -> None:
        super().__init__()
        self._paths: dict[str, str] = {}
        self._look_up_at = 0.0
        # The log's inode, and how far it has been read.
        self._place = (0, 0)
        self._drains = 0

    def collect(self) -> tuple[int, int]:
        if len(self._paths) < len(_FILES) and time.monotonic() >= self._look_up_at:
            self._look_up_at = time.monotonic() + _LOOK_UP_PAUSE
            with suppress(NodeError):
                self._paths = {key: macro.value for key, macro in Config().look_up(*_FILES).items()}
        written = 0
        with suppress(OSError, KeyError):
            # The startd writes its address again at each reconfig.
            written = os.stat(self._paths["STARTD_ADDRESS_FILE"]).st_mtime_ns
        with suppress(OSError, KeyError):
            self._drains += self._tells_of_drain(self._paths["STARTD_LOG"])
        return written, self._drains

    def judge(self, signs: tuple[int, int]) -> Result:
        return ok(repr(signs))

    def _tells_of_drain(self, path: str) -> bool:
        status = os.stat(path)
        (inode, start), self._place = self._place, (status.st_ino, status.st_size)
        if inode != status.st_ino or not 0 <= status.st_size - start <= _MOST_READ:
            # Rotated or flooded, so there is no telling.
            return True
        if start == status.st_size:
            return False
        with open(path, "rb") as log:
            log.seek(start)
            return _DRAIN.search(log.read(status.st_size - start)) is not None
