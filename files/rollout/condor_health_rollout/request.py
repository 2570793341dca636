"""What the controller tells a node."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from condor_health.config import paths
from condor_health.config.layers import Checks

from .variables import Variables, parse_variables


@dataclass(frozen=True)
class Request:
    variables: Variables
    layers: list[Checks]
    # A scratch folder with the new program, and the new plug-ins laid out as in paths.FOLDER.
    stage: Path
    # The text of the gate's file, once it is known.
    gate: str = ""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Request:
        variables = parse_variables(data["variables"])
        return cls(variables, data["layers"], Path(data["stage"]), data.get("gate") or "")

    def staged(self, checks: Checks) -> Checks:
        """The checks, pointed at the stage for files that are not in place yet."""
        text = json.dumps(checks)
        for folder in (paths.PLUGINS, paths.WRITE_TEST):
            text = text.replace(folder, str(self.stage / Path(folder).name))
        return dict(json.loads(text))

    def unstaged(self, message: str) -> str:
        return message.replace(str(self.stage), paths.FOLDER)
