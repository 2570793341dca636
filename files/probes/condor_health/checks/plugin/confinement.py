"""Bounds on a site's Python code: its memory, its output, and who runs it at rollout."""

from __future__ import annotations

import io
import os
import pwd
import resource
import select
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path

from ...options import ConfigError
from ...system.forking import become

_PASSED = b"+"


def memory_in_use() -> int:
    """The heap and the other private mappings: what RLIMIT_DATA counts."""
    return int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()


def lower_memory_limit(limit: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    lowered = limit if soft == resource.RLIM_INFINITY else min(limit, soft)
    resource.setrlimit(resource.RLIMIT_DATA, (lowered, hard))


@contextmanager
def memory_limit(limit: int) -> Iterator[None]:
    """Also raises MemoryError for what other threads have taken beyond the limit."""
    earlier = resource.getrlimit(resource.RLIMIT_DATA)
    lower_memory_limit(limit)
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, earlier)
    if memory_in_use() > limit:
        raise MemoryError


@contextmanager
def captured_output(start: bytearray) -> Iterator[None]:
    """Puts the start of what is printed into `start`. A flood fills the pipe, and then raises."""
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    original = os.dup(1)
    os.dup2(writer, 1)
    try:
        with redirect_stdout(io.TextIOWrapper(io.FileIO(1, "w", False), write_through=True)):
            yield
    finally:
        os.dup2(original, 1)
        with suppress(BlockingIOError):
            start += os.read(reader, 80)
        for descriptor in (original, reader, writer):
            os.close(descriptor)


def try_unprivileged(attempt: Callable[[], str], timeout: float) -> None:
    """Runs `attempt` in a child that is not root. Raises ConfigError with any text it returns."""
    reader, writer = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            become(_unprivileged_account())
            os.write(writer, attempt().encode(errors="replace")[: select.PIPE_BUF] or _PASSED)
        finally:
            os._exit(0)
    os.close(writer)
    try:
        if not select.select([reader], [], [], timeout)[0]:
            raise ConfigError(f"did not load in {timeout:g} s: keep slow work inside collect()")
        answer = os.read(reader, select.PIPE_BUF)
    finally:
        os.close(reader)
        for kill in (os.killpg, os.kill):
            with suppress(ProcessLookupError):
                kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    if answer != _PASSED:
        raise ConfigError(answer.decode(errors="replace") or "ended its process while loading")


def _unprivileged_account() -> pwd.struct_passwd:
    with suppress(KeyError):
        return pwd.getpwnam("condor")
    return pwd.getpwnam("nobody")
