"""Asks the running startd, which alone knows what policy is in force."""

from __future__ import annotations

import pwd
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .condor_config import CondorConfig
from .errors import NodeError
from .gated import GATE, is_gated
from .system import call, is_active, output

# Slot ads refresh with every beat, which comes every 2 s.
_FRESH = 10
_SHOWN = ("Name", "Start", GATE, "NodeHealthBeat", "MyCurrentTime", "State", "Requirements")


@dataclass(frozen=True)
class Slot:
    name: str
    start: str
    gated: bool
    # Whether it has the gate's attribute at all.
    configured: bool
    fresh: bool
    # False while it drains or HTCondor shuts down. It then takes no job, gated or not.
    available: bool


class Startd:
    def __init__(self, config: CondorConfig, unit: str) -> None:
        self._unit = unit
        macro = config.look_up("STARTD_ADDRESS_FILE").get("STARTD_ADDRESS_FILE")
        if macro is None:
            raise NodeError("STARTD_ADDRESS_FILE is not set, so the startd cannot be found")
        self._address_file = Path(macro.value)

    def address(self) -> str:
        """Empty while the startd is stopped."""
        with suppress(FileNotFoundError):
            return self._address_file.read_text().partition("\n")[0]
        return ""

    def slots(self) -> list[Slot] | None:
        """None if it is stopped; empty if it does not answer."""
        if not (address := self.address()):
            return None
        done = call("condor_status", "-direct", address, "-long", "-attributes", ",".join(_SHOWN))
        # A startd that was killed leaves its address behind.
        if done.status and not is_active(self._unit):
            return None
        return parse_slots(done.stdout)

    def macro(self, name: str) -> str:
        done = call("condor_config_val", "-address", self.address(), name)
        return "" if done.status else done.stdout.strip()

    def reconfigure(self) -> None:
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


def parse_slots(listing: str) -> list[Slot]:
    slots = []
    for block in listing.split("\n\n"):
        ad = {
            name.lower(): value
            for name, _, value in (line.partition(" = ") for line in block.splitlines())
        }
        # Newer releases also give an ad for the daemon itself, which has no state.
        if "state" in ad:
            beat, now = ad.get("nodehealthbeat", ""), ad.get("mycurrenttime", "")
            fresh = beat.isdigit() and now.isdigit() and int(now) - int(beat) < _FRESH
            start = ad.get("start", "")
            configured = ad.get(GATE.lower(), "undefined") != "undefined"
            available = ad.get("requirements", "").lower() != "false"
            name = ad["name"].strip('"')
            slots.append(Slot(name, start, is_gated(start), configured, fresh, available))
    return slots
