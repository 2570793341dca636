"""How much each run says against its node, given how such jobs fare on the other nodes."""

from __future__ import annotations

import itertools
import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum

from .table import Table

# The failure rate of a black hole, and the least that is expected of a good node.
_BLACK_HOLE_RATE = 0.9
_LOWEST_RATE = 0.03
# Jobs that fail more often than this on other nodes are broken themselves.
_BROKEN_RATE = 0.6
# No node's runs weigh more than this many, or black holes would hide each other.
_NODE_WEIGHT = 5
# Of a cluster that ran nowhere else, only so many failures count: it may just be broken.
_UNTESTED_FAILURES = 3
_SPELL = 1800
_MANY_NODES = 3


class Basis(IntEnum):
    """What a run is compared with."""

    NOTHING = 0
    USER = 1
    CLUSTER = 2
    # Such jobs fail elsewhere too.
    BROKEN = 3


class Surprise:
    """`score` is the log of how much likelier a run's outcome is on a black hole."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.expected = array("f", bytes(4 * len(table)))
        self.score = array("f", self.expected)
        self.basis = bytearray(len(table))
        muted = array("I")
        for rows in table.grouped(table.user):
            self._compare_with_user(rows)
            self._compare_with_cluster(rows)
            self._score(rows)
            muted.extend(self._in_outages(rows))
        muted.extend(self._in_outages(table.in_order))
        for row in muted:
            self.score[row] = 0

    def _compare_with_user(self, rows: Sequence[int]) -> None:
        for row, weight, failures in self._elsewhere(rows):
            if weight:
                self.basis[row] = Basis.USER
                self.expected[row] = max(_LOWEST_RATE, (failures + 0.5) / (weight + 1))
        # A user may have a bad half hour, on all nodes at once.
        started = self._table.started
        for spell in _split(rows, lambda row: started[row] // _SPELL):
            for row, weight, failures in self._elsewhere(spell):
                if weight >= _MANY_NODES * _NODE_WEIGHT:
                    self.expected[row] = max(self.expected[row], failures / weight)

    def _compare_with_cluster(self, rows: Sequence[int]) -> None:
        cluster_of = self._table.cluster.__getitem__
        for cluster in _split(array("I", sorted(rows, key=cluster_of)), cluster_of):
            for row, weight, failures in self._elsewhere(cluster):
                if weight and failures / weight > _BROKEN_RATE:
                    self.basis[row] = Basis.BROKEN
                elif weight:
                    self.basis[row] = Basis.CLUSTER
                    self.expected[row] = max(self.expected[row], (failures + 0.5) / (weight + 1))
            untested = [row for row in cluster if self.basis[row] == Basis.USER]
            for row in [row for row in untested if self._table.outcome[row]][_UNTESTED_FAILURES:]:
                self.basis[row] = Basis.NOTHING

    def _score(self, rows: Sequence[int]) -> None:
        for row in rows:
            expected = min(max(self.expected[row], _LOWEST_RATE), _BROKEN_RATE)
            if not self._table.outcome[row]:
                self.score[row] = math.log((1 - _BLACK_HOLE_RATE) / (1 - expected))
            elif self.basis[row] in (Basis.USER, Basis.CLUSTER) and expected < _BROKEN_RATE:
                self.score[row] = math.log(_BLACK_HOLE_RATE / expected)

    def _in_outages(self, rows: Sequence[int]) -> Iterator[int]:
        """Between two successes, failures on many nodes are an outage.

        They count against a node only if it was failing before the first of those successes too,
        which tells a rack of black holes from a shared service that is down.
        """
        outcome, node_of = self._table.outcome, self._table.node
        before: set[int] = set()
        for failed, group in itertools.groupby(rows, lambda row: bool(outcome[row])):
            if not failed:
                continue
            failures = list(group)
            nodes = {node_of[row] for row in failures}
            if len(nodes) >= _MANY_NODES:
                for row in failures:
                    if node_of[row] not in before:
                        yield row
                    before.discard(node_of[row])
            before = nodes

    def _elsewhere(self, rows: Sequence[int]) -> Iterator[tuple[int, int, float]]:
        """Each row, with the weighted number of runs and of failures on the other nodes."""
        if len(rows) == 1:
            return
        node_of, outcome = self._table.node, self._table.outcome
        runs = Counter(map(node_of.__getitem__, rows))
        failed = Counter(node_of[row] for row in rows if outcome[row])
        weights = {node: min(count, _NODE_WEIGHT) for node, count in runs.items()}
        failures = {node: weights[node] * count / runs[node] for node, count in failed.items()}
        all_weight, all_failures = sum(weights.values()), sum(failures.values())
        for row in rows:
            node = node_of[row]
            yield row, all_weight - weights[node], all_failures - failures.get(node, 0)


def _split(rows: Sequence[int], key: Callable[[int], int]) -> Iterator[Sequence[int]]:
    return (array("I", group) for _, group in itertools.groupby(rows, key))
