"""Finds the attributes in `applies_to` that no queued job has, which are probably misspelt."""

from __future__ import annotations

import difflib
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

from condor_health.check import Check
from condor_health.common.classad import is_attribute_name, quote
from condor_health.common.classad_syntax import references
from condor_health.system.programs import run_program

# For all queries together.
_PATIENCE = 30
_SCHEDDS_AT_ONCE = 8
# Clusters of each queue whose attributes are candidates for the nearest name.
_SAMPLE = 100
# The probe's own, which a node does not have yet in a dry run.
_OURS = ("nodehealth", "node_is_healthy")


class Use(NamedTuple):
    check: str
    attribute: str
    # Without `TARGET.`, HTCondor looks in the machine's ad first.
    bare: bool


def uses(checks: Mapping[str, Check]) -> list[Use]:
    found = []
    for name, check in checks.items():
        of_target, bare = references(check.applies_to.text if check.applies_to else "")
        found += [Use(name, attribute, False) for attribute in of_target]
        found += [Use(name, each, True) for each in bare if not each.lower().startswith(_OURS)]
    return sorted(found)


def warnings(listed: Iterable[Sequence[Any]]) -> list[str]:
    """Asks the collector and every schedd, so only one node of a batch may call this."""
    # Nothing else of an expression reaches a query.
    wanted = [use for use in map(Use._make, listed) if is_attribute_name(use.attribute)]
    pool = _Pool()
    try:
        machines = pool.of_machines({use.attribute.lower() for use in wanted if use.bare})
        wanted = [use for use in wanted if not (use.bare and use.attribute.lower() in machines)]
        names, silent = pool.of_jobs({use.attribute.lower() for use in wanted})
    except _NoAnswer as error:
        return [f"the attributes in applies_to were not compared with queued jobs: {error}"]
    doubt = f" ({silent} of the pool's queues did not answer)" if silent else ""
    return [
        f"check {use.check!r}: applies_to reads {use.attribute}, which no queued job has{doubt};"
        f" the nearest attribute that queued jobs have is {_nearest(use.attribute, names)}"
        for use in wanted
        if names and use.attribute.lower() not in names
    ]


def _nearest(attribute: str, names: Mapping[str, str]) -> str:
    return names[difflib.get_close_matches(attribute.lower(), names, n=1, cutoff=0)[0]]


class _NoAnswer(Exception):
    pass


class _Pool:
    """Attribute names are keyed in lower case, since ClassAds ignore case."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + _PATIENCE

    def of_machines(self, wanted: set[str]) -> set[str]:
        """Those that some slot has; all of them if there is no slot to tell."""
        names = self._search(["condor_status"], wanted) if wanted else {}
        return wanted & names.keys() if names else wanted

    def of_jobs(self, wanted: set[str]) -> tuple[dict[str, str], int]:
        """Names that queued jobs have, and how many queues did not answer."""
        schedds = self._ask("condor_status", "-schedd", "-af", "Name").split() if wanted else []
        with ThreadPoolExecutor(_SCHEDDS_AT_ONCE) as threads:
            queues = list(threads.map(lambda schedd: self._of_queue(schedd, wanted), schedds))
        answers = [queue for queue in queues if queue is not None]
        if queues and not answers:
            raise _NoAnswer("no schedd answered this node")
        names = {key: name for answer in answers for key, name in answer.items()}
        return names, len(queues) - len(answers)

    def _of_queue(self, schedd: str, wanted: set[str]) -> dict[str, str] | None:
        # `-name` would fail where this node cannot resolve the schedd's host.
        tool = ["condor_q", "-allusers", "-schedd-constraint", f"Name == {quote(schedd)}"]
        try:
            names = self._search(tool, wanted)
        except _NoAnswer:
            return None
        if names and not wanted <= names.keys():
            # The jobs of a cluster are alike, so one of each shows the most names.
            with suppress(_NoAnswer):
                names.update(self._names(tool, "ProcId == 0", _SAMPLE))
        return names

    def _search(self, tool: Sequence[str], wanted: set[str]) -> dict[str, str]:
        """The names in a few ads, among which is each wanted one that any ad has."""
        names = self._names(tool, "true", 1)
        while names and (missing := wanted - names.keys()):
            # Unlike isUndefined, this finds an attribute that has a value only in a match.
            has_one = " || ".join(f'unparse({name}) != ""' for name in sorted(missing))
            names.update(self._names(tool, has_one, 1))
            if missing.isdisjoint(names):
                break
        return names

    def _names(self, tool: Sequence[str], constraint: str, limit: int) -> dict[str, str]:
        ads = self._ask(*tool, "-limit", str(limit), "-constraint", constraint, "-long")
        return {name.lower(): name for name in re.findall(r"^(\w+) = ", ads, re.MULTILINE)}

    def _ask(self, *argv: str) -> str:
        if (remaining := self._deadline - time.monotonic()) > 0:
            with suppress(OSError):
                done = run_program(argv, remaining)
                if done.status == 0 or done.flooded:
                    return done.stdout
        raise _NoAnswer(f"{argv[0]} got no answer on this node")
