"""Child processes made by fork alone, which still works when the root disk is gone."""

from __future__ import annotations

import os
import pwd
import signal
from collections.abc import Callable, Collection

from ..options import ConfigError

CRASHED = 70


def fork(work: Callable[[], int], keep: Collection[int] = ()) -> int:
    """Runs `work` in a child that leads its own session and holds only the descriptors in `keep`.

    A child stuck in the kernel would otherwise hold our locks, feed and output open for ever.
    """
    pid = os.fork()
    if pid:
        return pid
    status = CRASHED
    try:
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        _blank_descriptors(keep)
        status = work()
    finally:
        os._exit(status)


def _blank_descriptors(keep: Collection[int]) -> None:
    # Not closed: inherited objects still name these numbers, so they must not be handed out again.
    inherited = [int(name) for name in os.listdir("/proc/self/fd")]
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in inherited:
        if descriptor not in keep and descriptor != null:
            os.dup2(null, descriptor, inheritable=descriptor <= 2)


def find_account(user: str | None) -> pwd.struct_passwd | None:
    try:
        return pwd.getpwnam(user) if user else None
    except KeyError:
        raise ConfigError(f"user: there is no account named {user!r}") from None


def become(account: pwd.struct_passwd | None) -> None:
    """Gives up root for good. A caller who is not root stays who they are."""
    if account and os.geteuid() == 0:
        os.initgroups(account.pw_name, account.pw_gid)
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
        os.environ.update(HOME=account.pw_dir, USER=account.pw_name, LOGNAME=account.pw_name)


def exit_status(pid: int) -> int | None:
    """None while the child lives; negative for a signal."""
    ended, status = os.waitpid(pid, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if ended else None
