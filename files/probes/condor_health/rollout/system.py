"""Runs the node's tools, and asks systemd."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from ..programs import Completed, run_program
from .errors import NodeError

T = TypeVar("T")

_TIMEOUT = 60
_MAX_OUTPUT = 64 << 20
_PAUSE = 0.3


def call(*argv: str, env: Mapping[str, str] | None = None) -> Completed:
    try:
        completed = run_program(argv, _TIMEOUT, max_output=_MAX_OUTPUT, env=env)
    except OSError as error:
        raise NodeError(f"cannot run {argv[0]}: {error.strerror}") from None
    if completed.timed_out:
        raise NodeError(f"{argv[0]} gave no answer in {_TIMEOUT} s")
    return completed


def output(*argv: str, env: Mapping[str, str] | None = None) -> str:
    completed = call(*argv, env=env)
    if completed.status:
        raise NodeError(f"{argv[0]} failed: {(completed.stderr or completed.stdout).strip():.2000}")
    return completed.stdout


def unit_properties(unit: str, *names: str) -> dict[str, str]:
    lines = output("systemctl", "show", f"--property={','.join(names)}", "--", unit).splitlines()
    return dict(line.split("=", 1) for line in lines)


def is_active(unit: str) -> bool:
    return unit_properties(unit, "ActiveState")["ActiveState"] in ("active", "reloading")


def poll(look: Callable[[], T], good: Callable[[T], object], seconds: float) -> T:
    """The first good answer, or the last one."""
    deadline = time.monotonic() + seconds
    while not good(answer := look()) and time.monotonic() < deadline:
        time.sleep(_PAUSE)
    return answer
