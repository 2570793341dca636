"""Where ads go: a FIFO that the startd's cron job reads, or standard output."""

from __future__ import annotations

import os
import pwd
import select
from contextlib import suppress
from pathlib import Path

from ..options import ConfigError


class Fifo:
    """Never blocks, whether the startd is down or has stopped reading."""

    def __init__(self, path: Path, reader: pwd.struct_passwd | None, poll: select.poll) -> None:
        """`poll` wakes when the reader goes, or a quick successor would pass for the same one."""
        self._path = path
        self._reader = reader
        self._descriptor: int | None = None
        self._poll = poll
        self._unsent = b""
        self._create()
        if not path.is_fifo():
            raise ConfigError(f"the feed {path} exists and is not a FIFO")

    @property
    def connected(self) -> bool:
        return self._descriptor is not None

    def notice_hangup(self) -> None:
        if any(descriptor == self._descriptor for descriptor, _ in self._poll.poll(0)):
            self._disconnect()

    def connect(self) -> bool:
        """Returns True when there is a new reader, which has seen no ad yet."""
        if self.connected:
            return False
        try:
            self._descriptor = os.open(self._path, os.O_WRONLY | os.O_NONBLOCK)
        except FileNotFoundError:
            with suppress(OSError):
                self._create()
            return False
        except OSError:
            return False
        self._poll.register(self._descriptor, 0)
        return True

    def send(self, ad: str) -> bool:
        """Returns whether all of it went out. An ad that was cut short is finished first."""
        if self._unsent and not self._flush():
            return False
        self._unsent = ad.encode()
        return self._flush()

    def _flush(self) -> bool:
        if self._descriptor is None:
            self._unsent = b""
            return False
        try:
            self._unsent = self._unsent[os.write(self._descriptor, self._unsent) :]
        except BlockingIOError:
            return False
        except OSError:
            self._disconnect()
            return False
        return not self._unsent

    def _disconnect(self) -> None:
        assert self._descriptor is not None
        self._poll.unregister(self._descriptor)
        os.close(self._descriptor)
        self._descriptor, self._unsent = None, b""

    def _create(self) -> None:
        with suppress(FileExistsError):
            os.mkfifo(self._path, 0o600)
        # A job that could read the feed would steal the startd's ads.
        if self._reader and os.geteuid() == 0 and self._path.is_fifo():
            os.chown(self._path, self._reader.pw_uid, 0)
            self._path.chmod(0o400)


class Printer:
    connected = False

    def connect(self) -> bool:
        return False

    def send(self, ad: str) -> bool:
        print(ad, end="", flush=True)
        return True
