"""Host masks."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase

from . import values


@dataclass(frozen=True)
class HostMask:
    mask: str

    def matches(self, hostname: str) -> bool:
        return fnmatchcase(hostname, self.mask)


def host_mask(value: object) -> HostMask:
    """host mask"""
    return HostMask(values.text(value))
