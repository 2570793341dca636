"""Which pool to ask and which nodes it should have: the config file, under the command line."""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .arguments import duration
from .errors import PoolError

DEFAULT_PATH = Path("/etc/condor-health-pool/config.json")
_LARGEST_FILE = 20_000_000
# poll(2) cannot wait for months.
_LONGEST_WAIT = 7 * 86400


@dataclass(frozen=True)
class Place:
    cluster: str = ""
    rack: str = ""


@dataclass(frozen=True)
class Settings:
    # Empty means HTCondor's own COLLECTOR_HOST.
    collectors: tuple[str, ...] = ()
    timeout: float = 20.0
    # The nodes that should be in the pool, by lower-case name.
    nodes: Mapping[str, Place] = field(default_factory=dict)


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("connection", argument_default=argparse.SUPPRESS)
    group.add_argument(
        "--pool",
        metavar="HOST[:PORT]",
        action="append",
        help="a collector; repeat it for a redundant pair (default: COLLECTOR_HOST)",
    )
    group.add_argument(
        "--timeout",
        metavar="TIME",
        type=duration,
        help=f"how long to wait for a daemon (default: {Settings.timeout:g}s)",
    )
    group.add_argument(
        "--config", metavar="FILE", help=f"expected nodes and defaults (default: {DEFAULT_PATH})"
    )


def from_arguments(args: argparse.Namespace) -> Settings:
    path = Path(args.config or DEFAULT_PATH)
    settings = load(path) if args.config or path.exists() else Settings()
    if args.pool:
        collectors = split_hosts(" ".join(args.pool))
        if not collectors:
            raise PoolError("--pool is empty: name a collector")
        # The installed list of nodes describes the installed pool, and no other.
        ours = args.config or set(collectors) <= set(settings.collectors)
        settings = replace(settings, collectors=collectors, nodes=settings.nodes if ours else {})
    return replace(settings, timeout=min(args.timeout or settings.timeout, _LONGEST_WAIT))


def split_hosts(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.replace(",", " ").split()))


def load(path: Path) -> Settings:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LARGEST_FILE + 1)
        if len(text) > _LARGEST_FILE:
            raise ValueError(f"larger than {_LARGEST_FILE // 1_000_000} MB")
        return _parse(json.loads(text))
    except OSError as error:
        raise PoolError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError, argparse.ArgumentTypeError) as error:
        raise PoolError(f"{path}: {error}") from None


def _parse(data: object) -> Settings:
    config = _record(data, "the file", {"version", "collectors", "timeout", "nodes"})
    if config.get("version") != 1:
        raise ValueError('"version" must be 1')
    collectors = config.get("collectors", [])
    if not isinstance(collectors, list) or not all(isinstance(host, str) for host in collectors):
        raise ValueError('"collectors" must be a list of host names')
    nodes = _record(config.get("nodes", {}), '"nodes"')
    return Settings(
        collectors=split_hosts(" ".join(collectors)),
        timeout=duration(str(config.get("timeout", Settings.timeout))),
        nodes={name.strip().lower(): _place(name, place) for name, place in nodes.items()},
    )


def _place(name: str, data: object) -> Place:
    labels = _record(data, f"node {name}", {"cluster", "rack"})
    return Place(**{key: str(value) for key, value in labels.items() if value is not None})


def _record(data: object, what: str, keys: set[str] | None = None) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise ValueError(f"{what} must be a JSON object")
    if keys is not None and (strange := sorted(data.keys() - keys)):
        raise ValueError(f"{what} has the key {strange[0]!r}; it takes {', '.join(sorted(keys))}")
    return data
