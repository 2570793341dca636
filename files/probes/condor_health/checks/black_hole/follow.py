"""Follows STARTD_HISTORY through rotations and restarts, giving each record exactly once."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from .records import BANNER

_CHUNK = 1 << 18
# More than this without a closing line is not a job's record.
_MAX_RECORD = 4 << 20
_MARK_LENGTH = 256
# File times lag the clock by up to this many nanoseconds.
_CLOCK_TICK = 10_000_000


@dataclass
class Cursor:
    """The end of the last record read. A file is known by its content, since inodes are reused."""

    offset: int = 0
    # A checksum of the bytes before the offset, which name a job and a second.
    mark: int = 0
    # Files last written before this, in nanoseconds, have been read.
    written: int = 0


class Follower:
    def __init__(self, path: str, cursor: Cursor) -> None:
        self.path = path
        self.cursor = cursor
        self._seen: tuple[int, int, int] | None = None

    def new_records(self) -> Iterator[bytes]:
        """Raises OSError. The file does not exist until a first job has ended."""
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            # Whatever is written from now on is news, even if it is rotated before it is read.
            self.cursor.written = self.cursor.written or time.time_ns() - _CLOCK_TICK
            return
        seen = (status.st_ino, status.st_size, status.st_mtime_ns)
        if seen == self._seen:
            return
        with ExitStack() as stack, suppress(FileNotFoundError):
            live = stack.enter_context(open(self.path, "rb"))
            files = [live] if self._holds_cursor(live) else [*self._rotated(live, stack), live]
            holders = [index for index, file in enumerate(files) if self._holds_cursor(file)]
            offset = self.cursor.offset if holders else 0
            for file in files[max(holders, default=0) :]:
                yield from self._read(file, offset)
                offset = 0
            self._seen = seen

    def _rotated(self, live: BinaryIO, stack: ExitStack) -> list[BinaryIO]:
        """The files that may hold unread records, oldest first."""
        if not self.cursor.written:
            return []
        path, files = Path(self.path), []
        for sibling in sorted(path.parent.iterdir()):
            if sibling.name.startswith(f"{path.name}."):
                with suppress(FileNotFoundError):
                    if sibling.is_file() and sibling.stat().st_mtime_ns >= self.cursor.written:
                        files.append(stack.enter_context(sibling.open("rb")))
        # The live file may itself have been rotated since it was opened.
        older = [file for file in files if not os.path.sameopenfile(file.fileno(), live.fileno())]
        return sorted(older, key=_written)

    def _holds_cursor(self, file: BinaryIO) -> bool:
        return self.cursor.offset > 0 and _mark(file, self.cursor.offset) == self.cursor.mark

    def _read(self, file: BinaryIO, offset: int) -> Iterator[bytes]:
        written, pending = _written(file), b""
        while chunk := os.pread(file.fileno(), _CHUNK, offset + len(pending)):
            pending += chunk
            used = 0
            for banner in BANNER.finditer(pending):
                end = offset + banner.end()
                self.cursor = Cursor(end, _mark(file, end), written)
                yield pending[used : banner.start()]
                used = banner.end()
            if len(pending) - used > _MAX_RECORD:
                used = len(pending)
            offset, pending = offset + used, pending[used:]


def _written(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_mtime_ns


def _mark(file: BinaryIO, offset: int) -> int:
    length = min(offset, _MARK_LENGTH)
    return zlib.crc32(os.pread(file.fileno(), length, offset - length))
