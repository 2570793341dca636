"""A container sees its host's kernel log, arrays and clock, which are not its own to judge."""

import os

_MARKS = ("/run/systemd/container", "/run/.containerenv", "/.dockerenv")


def in_container() -> bool:
    return any(os.path.exists(mark) for mark in _MARKS)
