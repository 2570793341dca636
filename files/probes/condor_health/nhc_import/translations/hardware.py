"""check_hw_*"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial

from .arguments import Call, Native, NoEquivalentError, Translator, kibibytes, size, whole

_PORT_NOTE = "network judges the port alone, and does not ask for the ib_umad module"


def _hardware(name: str, options: Mapping[str, object]) -> Native:
    return Native(name, {"type": "hardware", **options, "edac": False})


def _cpus(call: Call) -> Iterator[Native]:
    parts = zip(("sockets", "cores", "threads"), call.positional(1, 3))
    if counts := {part: whole(text) for part, text in parts if text}:
        yield _hardware("cpus", counts)


def _total(pool: str, call: Call) -> Iterator[Native]:
    least, most, fudge = call.positional(2, 3)
    percent = whole(fudge[:-1]) if fudge.endswith("%") else 0
    slack = kibibytes(fudge) if fudge and not fudge.endswith("%") else 0
    bounds = [size(max(0, kibibytes(least) - slack)), size(kibibytes(most) + slack)]
    yield _hardware(pool, {f"total_{pool}": bounds, "tolerance": percent})


def _free(pool: str, call: Call) -> Iterator[Native]:
    (least,) = call.positional(1, 1)
    counting = {} if pool == "swap" else {"all_caches_free": True}
    yield _hardware(f"free_{pool}", {f"min_free_{pool}": size(kibibytes(least)), **counting})


def _interface(call: Call) -> Iterator[Native]:
    (name,) = call.positional(1, 1)
    yield Native(f"link_{name}", {"type": "network", "interface": name, "require_up": False})


def _port(call: Call) -> Iterator[Native]:
    rate, port = call.positional(0, 2)
    if port and not re.fullmatch(r"[^:]+:\d+", port):
        raise NoEquivalentError(f"{port!r:.80} is not DEVICE:PORT")
    options = {
        **({"port": port} if port else {}),
        **(dict.fromkeys(("min_rate", "max_rate"), whole(rate)) if rate else {}),
    }
    yield Native(f"ib_{port}", {"type": "network", **options}, _PORT_NOTE)


TRANSLATORS: dict[str, Translator] = {
    "check_hw_cpuinfo": _cpus,
    "check_hw_physmem": partial(_total, "memory"),
    "check_hw_swap": partial(_total, "swap"),
    "check_hw_mem": partial(_total, "memory_and_swap"),
    "check_hw_physmem_free": partial(_free, "memory"),
    "check_hw_swap_free": partial(_free, "swap"),
    "check_hw_mem_free": partial(_free, "memory_and_swap"),
    "check_hw_eth": _interface,
    "check_hw_ib": _port,
}
