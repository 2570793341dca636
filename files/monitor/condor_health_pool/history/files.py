"""Reads history files directly, which has no cap and keeps one record in memory at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from condor_health.common.ad_values import Ad

from ..errors import PoolError

_CHUNK = 1 << 20
_MAX_RECORD = 16 << 20
_WORDS = {"true": True, "false": False}


def with_rotations(path: Path, since: float) -> list[Path]:
    """The file and those of its rotated copies that were written to since then."""
    name = re.compile(re.escape(path.name) + r"(\.\d{8}T\d{6})?")
    found = [each for each in sorted(path.parent.iterdir()) if name.fullmatch(each.name)]
    return [each for each in found if each.stat().st_mtime >= since]


def records(path: Path, attributes: Sequence[str]) -> Iterator[Ad]:
    """Those attributes that are literals. A record with no closing `***` line is left out."""
    wanted = re.compile(rf"\n({'|'.join(attributes)}) *=(.*)")
    pending = "\n"
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while chunk := file.read(_CHUNK):
            *complete, pending = (pending + chunk).split("\n***")
            for record in complete:
                pairs = wanted.findall(record)
                yield {name: value for name, text in pairs if (value := _literal(text)) is not None}
            if len(pending) > _MAX_RECORD:
                raise PoolError(f"{path} is not a history file: no `***` line within 16 MiB")


@lru_cache(maxsize=4096)
def _literal(source: str) -> str | float | None:
    source = source.strip()
    if len(source) > 1 and source[0] == source[-1] == '"':
        return source[1:-1].replace('\\"', '"')
    try:
        return float(source)
    except ValueError:
        return _WORDS.get(source.lower())
