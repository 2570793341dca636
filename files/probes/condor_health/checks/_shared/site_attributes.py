"""Which machine attributes a site's scripts and plug-ins may publish."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from ...common.classad import is_attribute_name, literal
from ...result import MAX_ATTRIBUTES, Result, Value, warn

MAX_BYTES = 16 << 10

_RESERVED = re.compile(
    # The gate, and the clock that it reads.
    r"NodeHealth\w*|NODE_IS_HEALTHY|StartError|MyCurrentTime|CurrentTime|LastHeardFrom"
    # The slot's policy.
    r"|Start|Requirements|WithinResourceLimits|Rank|Is_?Owner|Preempt|Suspend|Continue|Kill"
    r"|Want_(Hold|Suspend|Vacate)\w*|MaxJobRetirementTime|MachineMaxVacateTime"
    # The slot's identity.
    r"|MyType|TargetType|MyAddress|Name|Machine|State|Activity"
    # With one of these in it, the startd gives the probe's whole ad to some slots only.
    r"|SlotMergeConstraint|SlotName|SlotID|SlotTypeID",
    re.IGNORECASE,
)


def is_reserved(name: str) -> bool:
    return _RESERVED.fullmatch(name) is not None


def guarded(result: Result) -> Result:
    """The result without the attributes it may not set. Leaving one out is worth a warning."""
    refused = [
        name for name in result.attributes if is_reserved(name) or not is_attribute_name(name)
    ]
    kept = {name: value for name, value in result.attributes.items() if name not in refused}
    result = bounded(replace(result, attributes=kept))
    if refused:
        message = f"may not set {', '.join(refused[:5])}: remove or rename the attribute"
        return with_warning(result, "refused_attribute", message)
    return result


def bounded(result: Result) -> Result:
    """Every slot's ad carries the attributes, and the collector holds them all."""
    if len(result.attributes) <= MAX_ATTRIBUTES and _size(result.attributes) <= MAX_BYTES:
        return result
    message = f"over {MAX_ATTRIBUTES} attributes or {MAX_BYTES >> 10} KiB: none is published"
    return with_warning(replace(result, attributes={}), "too_many_attributes", message)


def with_warning(result: Result, code: str, message: str) -> Result:
    return warn(code, message).publishing(result.attributes) if result.status == "ok" else result


def _size(attributes: Mapping[str, Value]) -> int:
    return sum(len(name) + len(literal(value)) for name, value in attributes.items())
