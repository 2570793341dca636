"""The startd as the role and its modules meet it: under systemd, and perhaps stopped."""

from __future__ import annotations

import os
import pwd
import subprocess
from contextlib import suppress
from pathlib import Path

from ..common.slots import Slot
from ..system.systemd import is_active, poll, unit_properties
from ..system.tools import NodeError, output
from .config import Config
from .startd import Startd

_ADDRESS_WAIT = 15
_USUAL_CONFIG = "/etc/condor/condor_config"


class ManagedStartd(Startd):
    def __init__(self, config: Config, unit: str) -> None:
        super().__init__(config)
        self._unit = unit

    def slots_if_running(self) -> list[Slot] | None:
        """None if it is stopped; empty if it does not answer."""
        if not self.address():
            return None
        try:
            return self.slots(dynamic=True)
        except NodeError:
            # A startd that was killed leaves its address behind.
            return [] if is_active(self._unit) else None

    def require_reachable(self) -> None:
        """Raises NodeError if HTCondor runs where neither the role nor the probe can see it."""
        if self.address() or not is_active(self._unit):
            return
        # One that is just starting has yet to write its address.
        if problem := poll(self._why_hidden, lambda found: not found, _ADDRESS_WAIT):
            raise NodeError(f"{self._unit} is active, but {self.address_file} is missing{problem}")

    def _why_hidden(self) -> str:
        master = unit_properties(self._unit, "MainPID")["MainPID"]
        if self.address() or master == "0":
            return ""
        theirs, ours = _config_of(master), os.environ.get("CONDOR_CONFIG", _USUAL_CONFIG)
        if os.path.realpath(theirs) != os.path.realpath(ours):
            return (
                f". HTCondor runs with CONDOR_CONFIG={theirs}, and its tools read {ours}, so the"
                f" gate would not reach it: make {ours} a link to the former"
            )
        # After condor_off, the master runs alone, and a new startd will read the gate.
        return ", so the gate cannot be verified: restart HTCondor" if _has_startd(master) else ""

    def reconfigure(self) -> None:
        self.require_safe_reconfig()
        # Unlike condor_reconfig, the unit's SIGHUP needs no authorisation from the pool.
        if is_active(self._unit):
            output("systemctl", "reload", "--", self._unit)
        else:
            output("condor_reconfig")

    def anyone_may_write(self) -> bool:
        """Whether an account with no rights of its own may run condor_update_machine_ad."""
        with suppress(KeyError, OSError, subprocess.TimeoutExpired):
            nobody = pwd.getpwnam("nobody")
            done = subprocess.run(
                ["condor_ping", "-address", self.address(), "WRITE"],
                user=nobody.pw_uid,
                group=nobody.pw_gid,
                extra_groups=[],
                cwd="/",
                capture_output=True,
                timeout=30,
                check=False,
            )
            return done.returncode == 0 and b"succeeded" in done.stdout
        return False


def _config_of(pid: str) -> str:
    with suppress(OSError):
        for entry in os.fsdecode(Path(f"/proc/{pid}/environ").read_bytes()).split("\0"):
            if entry.startswith("CONDOR_CONFIG="):
                return entry.partition("=")[2]
    return _USUAL_CONFIG


def _has_startd(master: str) -> bool:
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if stat.read_bytes().split()[1:4:2] == [b"(condor_startd)", master.encode()]:
                return True
    return False
