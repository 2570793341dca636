"""What the role found on the node, so that `state: absent` can put it back."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from condor_health.config import paths
from condor_health.system.tools import NodeError

VERSION = 1


@dataclass
class Record:
    # Packages that the role installed, and folders that it made.
    packages: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    # Owner, group and mode from before the udev rule.
    devices: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def load(cls) -> Record:
        try:
            stored = json.loads(Path(paths.RECORD).read_text())
            if stored.pop("version") != VERSION:
                raise ValueError("it is of another release")
            return cls(**stored)
        except FileNotFoundError:
            return cls()
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise NodeError(f"cannot read {paths.RECORD} ({error}): delete it") from None

    def to_json(self) -> dict[str, Any]:
        return {"version": VERSION, **asdict(self)}
