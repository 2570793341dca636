"""Sends the program, the role's logic and the site's plug-ins with a step for the node."""

from __future__ import annotations

import base64
import zipfile
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils.probe_source import PACKAGE, ROLLOUT
from ..plugin_utils.zipapp import build, pack


class ActionModule(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        options = dict(self._task.args)
        request = options["request"]
        members = {"condor-health": build([PACKAGE], f"{request['python']} -I")}
        members["rollout"] = build([ROLLOUT])
        for name, source in request["plugins"].items():
            decrypted = self._loader.get_real_file(source)
            members[f"plugins/{name}"] = Path(decrypted).read_bytes()
            self._loader.cleanup_tmp_file(decrypted)
        options["payload"] = base64.b64encode(pack(members, zipfile.ZIP_DEFLATED)).decode()
        return dict(self._execute_module(module_args=options, task_vars=task_vars))
