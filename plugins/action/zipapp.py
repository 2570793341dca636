"""Builds one of the collection's programs on the controller and copies it to the node."""

from __future__ import annotations

import tempfile
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from ..plugin_utils.zipapp import DEFAULT_INTERPRETER, FILES, build


class ActionModule(ActionBase):  # type: ignore[misc]
    """Takes `package`, `include` and `interpreter`, and passes all other options to `copy`."""

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        options = {"mode": "0755", **self._task.args}
        try:
            folders = [options.pop("package"), *options.pop("include", [])]
            interpreter = options.pop("interpreter", DEFAULT_INTERPRETER)
            program = build([FILES / folder for folder in folders], interpreter)
        except KeyError as error:
            raise AnsibleActionFail(f"the option {error} is required") from None
        except ValueError as error:
            raise AnsibleActionFail(str(error)) from None
        with tempfile.NamedTemporaryFile() as file:
            file.write(program)
            file.flush()
            result = self._copy({**options, "src": file.name}, task_vars)
        if result.get("changed") and "diff" in result:
            result["diff"] = {"prepared": f"{options['dest']}: a new build of the program"}
        return result

    def _copy(self, options: dict[str, Any], task_vars: dict[str, Any] | None) -> dict[str, Any]:
        task = self._task.copy()
        task.args = options
        copy = self._shared_loader_obj.action_loader.get(
            "ansible.legacy.copy",
            task=task,
            connection=self._connection,
            play_context=self._play_context,
            loader=self._loader,
            templar=self._templar,
            shared_loader_obj=self._shared_loader_obj,
        )
        return dict(copy.run(task_vars=task_vars))
