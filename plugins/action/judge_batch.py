"""Stops the play when new checks close too many of a batch's nodes."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from ..plugin_utils import probe_source  # noqa: F401

# isort: split
from condor_health.rollout.stop import Trials, objections


class ActionModule(ActionBase):  # type: ignore[misc]
    """`variable` names the host variable that holds a trial; `advice` ends the message."""

    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        play, options = task_vars or {}, self._task.args

        def trials(hosts: Iterable[str]) -> Trials:
            found = {host: play["hostvars"][host].get(options["variable"]) for host in hosts}
            return {host: trial for host, trial in found.items() if trial}

        so_far = functools.cache(lambda: trials(play["ansible_play_hosts_all"]))
        batch = trials(play["ansible_play_batch"])
        percent = min((trial["stop_percent"] for trial in batch.values()), default=100)
        if found := objections(batch, so_far, percent):
            raise AnsibleActionFail("\n".join([*found, options["advice"]]))
        closing = {host: trial["closing"] for host, trial in batch.items() if trial["closing"]}
        return {"changed": False, "closing": closing}
