"""Stops the play when new checks close too many of a batch's nodes."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from ..plugin_utils import probe_source  # noqa: F401

# isort: split
from condor_health_rollout.stop import Trials, as_running, objections

_BEFORE = (
    "No check or gate was changed in this batch. Correct the checks, try them with"
    " condor_health_mode=observe, or if these nodes are sick, raise condor_health_stop_percent."
)
_AFTER = (
    "These nodes passed the trial, but are closed now. Correct the checks, or reopen the nodes with"
    " `condor-health override`."
)


class ActionModule(ActionBase):  # type: ignore[misc]
    """Goes by the trials or, with `verified`, by what the running probes say of the same checks."""

    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        play, verified = task_vars or {}, bool(self._task.args.get("verified"))

        def trials(hosts: Iterable[str]) -> Trials:
            found = {host: _trial(play["hostvars"][host], verified) for host in hosts}
            return {host: trial for host, trial in found.items() if trial}

        so_far = functools.cache(lambda: trials(play["ansible_play_hosts_all"]))
        batch = trials(play["ansible_play_batch"])
        percent = min((trial["stop_percent"] for trial in batch.values()), default=100)
        if found := objections(batch, so_far, percent):
            raise AnsibleActionFail("\n".join([*found, _AFTER if verified else _BEFORE]))
        closing = {host: trial["closing"] for host, trial in batch.items() if trial["closing"]}
        # Gathered here so that one node can ask the queues for the whole batch.
        uses = {tuple(use) for trial in batch.values() for use in trial["job_attributes"]}
        return {"changed": False, "closing": closing, "job_attributes": sorted(map(list, uses))}


def _trial(host: Mapping[str, Any], verified: bool) -> Any:
    trial = host.get("__condor_health_trial")
    if trial and verified:
        return as_running(trial, host.get("__condor_health_verified", {}).get("checks", {}))
    return trial
