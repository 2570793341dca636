"""Writes the probe's own files so that a reader never sees half of one."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def make_folder(path: Path) -> None:
    """Open to all for reading, whatever the caller's umask: the startd and `status` look inside."""
    with suppress(FileExistsError):
        path.mkdir(parents=True)
        path.chmod(0o755)


def replace_file(path: Path, text: str, *, mode: int = 0o644, durable: bool = False) -> None:
    """The caller must be the only writer of `path`."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with open(_open(draft, os.O_TRUNC), "w", encoding="utf-8") as file:
            os.fchmod(file.fileno(), mode)
            file.write(text)
            if durable:
                file.flush()
                os.fsync(file)
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        raise
    if durable:
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Forked children do not inherit the lock. Unless waiting, raises BlockingIOError if taken."""
    descriptor = _open(path, 0)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def _open(path: Path, flags: int) -> int:
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | flags, 0o600)
