"""The record of what each mount point had before `errors_panic` changed it."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from .fstab import Refused

VERSION = 1


@dataclass(frozen=True)
class Change:
    """Values of `errors=`. None: fstab had no such option, or the live mount was left alone."""

    fstab_before: str | None
    live_before: str | None
    applied: str | None


def load_record(file: Path) -> dict[str, Change]:
    if not file.exists():
        return {}
    try:
        record = json.loads(file.read_bytes())
        if record["version"] != VERSION:
            raise Refused(
                f"{file} has version {record['version']}, and this release reads {VERSION}:"
                " use the release that wrote it"
            )
        return {path: Change(**change) for path, change in record["mounts"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise Refused(
            f"{file} is damaged ({error}): set each mount's errors= as you want it, then delete"
            " the file"
        ) from error


def dump_record(changes: dict[str, Change]) -> str:
    mounts = {path: asdict(change) for path, change in changes.items()}
    return json.dumps({"version": VERSION, "mounts": mounts}, indent=2, sort_keys=True) + "\n"
