from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, NamedTuple

from .. import values
from ..check import Check
from ..options import ConfigError, Option, optional
from ..result import Result, fail, not_present, unknown, warn, worst
from ..system import sysfs

_IFF_UP = 1


def rate(value: object) -> float:
    """rate in Gb/s"""
    spelt = values.text(value).strip().lower()
    match = re.fullmatch(r"(\d{1,7}(?:\.\d{1,3})?) ?(?:([gm])(?:b|bit)?(?:/s|/sec|ps|e)?)?", spelt)
    # A bare 1000 or 25000 is ethtool's Mb/s far more often than a rate in Gb/s.
    if not match or (not match[2] and float(match[1]) >= 1000):
        raise ValueError(f"{value!r:.80} is not a rate such as 25, 25G or 1000M")
    return float(match[1]) / (1000 if match[2] == "m" else 1)


def device_name(value: object) -> str:
    """name"""
    name = values.text(value).strip()
    if not re.fullmatch(r"\w[\w.:@+-]{0,63}", name):
        raise ValueError(f"{value!r:.80} is not the name of one interface or port")
    return name


class Link(NamedTuple):
    name: str
    # "up", "missing", or what the kernel calls it.
    state: str
    rate: float | None = None
    # An InfiniBand or Omni-Path port, as opposed to Ethernet.
    fabric: bool = False
    members_down: tuple[str, ...] = ()


class Links(NamedTuple):
    links: list[Link]
    # None without an Omni-Path or True Scale adapter.
    free_contexts: int | None = None


class Network(Check):
    """Network links are up, at their speed.

    Every `interface` and `port` that you name must be up. With neither, one InfiniBand or Omni-Path
    port must be, and any other that has a cable but no subnet manager warns. A bond that has lost
    a member warns. By default, `fabric` and `bonds` are on where the node has them, and only warn.
    """

    defaults: ClassVar = {"interval": 30}

    interface = Option(values.list_of(device_name), "Interfaces, such as `eth0` or `bond0`.", ())
    port = Option(
        values.list_of(device_name),
        "RDMA ports, such as `mlx5_0:1` or `hfi1_0:1`. A device alone means its port 1.",
        (),
    )
    min_rate = optional(rate, "The lowest speed of each.")
    max_rate = optional(rate, "The highest speed of each.")
    require_up = Option(values.flag, "If false, an `interface` only has to exist.", True)
    min_free_contexts = optional(values.count, "PSM contexts that must be free, on Omni-Path.")

    def validate(self) -> None:
        if self.max_rate is not None and (self.min_rate or 0) > self.max_rate:
            raise ConfigError("min_rate is above max_rate")

    @classmethod
    def detect(cls) -> dict[str, dict[str, object]]:
        checks: dict[str, dict[str, object]] = {}
        if any(port.fabric for port in _all_ports()):
            checks["fabric"] = {"on_fail": "warn"}
        bonds = [each.parent for each in (sysfs.SYS / "class/net").glob("*/bonding")]
        # Loading the bonding driver makes a bond0 that nobody uses.
        if used := sorted(bond.name for bond in bonds if sysfs.read(bond / "bonding/slaves")):
            checks["bonds"] = {"interface": used, "on_fail": "warn"}
        return checks

    def collect(self) -> Links:
        links = [*map(_interface, self.interface), *map(_port, self.port)] or _all_ports()
        if self.min_free_contexts is None:
            return Links(links)
        files = (sysfs.SYS / "class/infiniband").glob("*/nfreectxts")
        counts = [int(sysfs.read(file) or 0) for file in files]
        return Links(links, sum(counts) if counts else None)

    def judge(self, seen: Links) -> Result:
        named = self.interface or self.port
        findings = list(self._all_of(seen.links) if named else self._any_of(seen.links))
        least, free = self.min_free_contexts, seen.free_contexts
        if least is not None and free is None:
            findings.append(not_present("no adapter counts PSM contexts: load the hfi1 driver"))
        elif least is not None and free is not None and free < least:
            message = f"{free} PSM contexts are free, under {least}: look for leftover processes"
            findings.append(fail("no_contexts", message, nature="pressure"))
        return worst(findings, "the links are up")

    def _all_of(self, links: list[Link]) -> Iterator[Result]:
        for link in links:
            if fault := self._fault(link):
                yield fault
            if link.members_down and self.require_up:
                members = ", ".join(link.members_down)
                yield warn("degraded", f"{link.name} has lost {members}: check the cable")

    def _any_of(self, ports: list[Link]) -> Iterator[Result]:
        ports = [port for port in ports if port.fabric] or ports
        if not ports:
            yield fail("missing", "there is no fabric port: check the adapter and its driver")
        faults = [self._fault(port) for port in ports]
        if all(faults):
            yield from filter(None, faults)
        for port, fault in zip(ports, faults):
            if fault and fault.code == "no_subnet_manager":
                yield warn(fault.code, f"{port.name} has no subnet manager: check that one runs")

    def _fault(self, link: Link) -> Result | None:
        name = link.name
        if link.state == "missing":
            return fail("missing", f"{name} does not exist: check the adapter and its driver")
        if not self.require_up and name in self.interface:
            return None
        if link.state in ("init", "armed"):
            return fail("no_subnet_manager", f"{name} has no subnet manager: check that one runs")
        if link.state != "up":
            return fail("down", f"{name} is {link.state}: check the cable and the switch port")
        if self.min_rate is None and self.max_rate is None:
            return None
        if link.rate is None:
            return unknown("unreadable", f"{name} does not report its speed: set no rate for it")
        wanted = min(max(link.rate, self.min_rate or 0), self.max_rate or float("inf"))
        if link.rate != wanted:
            message = f"{name} runs at {link.rate:g} Gb/s, not {wanted:g}"
            return fail("wrong_rate", f"{message}: check the cable and the switch port")
        return None


def _interface(name: str) -> Link:
    folder = sysfs.SYS / "class/net" / name
    state = sysfs.read(folder / "operstate") or "missing"
    if state != "missing" and not int(sysfs.read(folder / "flags") or "1", 16) & _IFF_UP:
        state = "switched off"
    elif state == "unknown":
        # Loopback, tunnels and some drivers keep no state.
        state = "up" if sysfs.read(folder / "carrier") == "1" else "down"
    megabits = sysfs.read(folder / "speed")
    # Drivers spell "no idea" as -1, in 16 or 32 bits.
    known = megabits.isdecimal() and int(megabits) not in (0, 2**16 - 1, 2**32 - 1)
    members = sysfs.read(folder / "bonding/slaves").split()
    down = tuple(member for member in members if _interface(member).state != "up")
    return Link(name, state, int(megabits) / 1000 if known else None, members_down=down)


def _port(name: str) -> Link:
    device, _, number = name.partition(":")
    return _read_port(sysfs.SYS / "class/infiniband" / device / "ports" / (number or "1"))


def _all_ports() -> list[Link]:
    return [*map(_read_port, sorted((sysfs.SYS / "class/infiniband").glob("*/ports/*")))]


def _read_port(folder: Path) -> Link:
    # As in "4: ACTIVE", "5: LinkUp" and "100 Gb/sec (4X EDR)".
    state, physical = (
        sysfs.read(folder / file).rpartition(" ")[2].lower() for file in ("state", "phys_state")
    )
    if state.startswith("active"):
        state = "up"
    elif state == "down" and physical:
        state = f"down ({physical})"
    gigabits = re.match(r"\d+(\.\d+)?", sysfs.read(folder / "rate"))
    return Link(
        f"{folder.parents[1].name}:{folder.name}",
        state or "missing",
        float(gigabits[0]) if gigabits else None,
        fabric=sysfs.read(folder / "link_layer") == "InfiniBand",
    )
