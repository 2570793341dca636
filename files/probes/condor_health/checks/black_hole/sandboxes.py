"""Sees running jobs by their folders in EXECUTE, since history tells only of those that ended."""

from __future__ import annotations

import os


class Sandboxes:
    def __init__(self, execute: str | None, quick: float) -> None:
        self._execute = execute
        self._quick = quick
        # When each folder was first seen; None for one that needs no watching.
        self._young: dict[str, float | None] | None = None

    @property
    def settled(self) -> int:
        """How many jobs are running that are not on trial."""
        return sum(seen is None for seen in (self._young or {}).values())

    def forget(self) -> None:
        self._young = None

    def look(self, now: float) -> float | None:
        """When the latest job began that has just outlived `quick`, if one has."""
        names = self._list()
        if self._young is None:
            self._young = dict.fromkeys(names)
        self._young = {name: self._young.get(name, now) for name in names}
        survivors = {
            name: seen
            for name, seen in self._young.items()
            if seen is not None and now - seen > self._quick
        }
        self._young.update(dict.fromkeys(survivors))
        return max(survivors.values(), default=None)

    def _list(self) -> list[str]:
        try:
            names = os.listdir(self._execute) if self._execute else []
        except OSError:
            return []
        return [name for name in names if name.startswith(("dir_", "slot"))]
