"""Runs in columns of machine integers: a million take 30 MB, where objects would take 300."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from condor_health.common.job_endings import Ending

from .runs import Run


class Table:
    """A run is known by its row, and a name by its place in a list. Stopped runs are left out."""

    def __init__(self, runs: Iterable[Run]) -> None:
        nodes: dict[str, int] = {}
        users: dict[str, int] = {}
        schedds: dict[str, int] = {}
        self.node, self.user, self.proc, self.started, self.ended = (array("I") for _ in range(5))
        # The schedd in the upper half, and its ClusterId in the lower.
        self.cluster = array("Q")
        self.outcome = bytearray()
        for run in runs:
            if run.outcome is not Ending.STOPPED:
                self.node.append(nodes.setdefault(run.node, len(nodes)))
                self.user.append(users.setdefault(run.user, len(users)))
                self.cluster.append(
                    schedds.setdefault(run.schedd, len(schedds)) << 32 | run.cluster
                )
                self.proc.append(run.proc)
                self.started.append(run.started)
                self.ended.append(run.ended)
                self.outcome.append(run.outcome)
        self.nodes, self.users, self.schedds = list(nodes), list(users), list(schedds)
        self.in_order = array("I", sorted(range(len(self)), key=self.started.__getitem__))

    def __len__(self) -> int:
        return len(self.outcome)

    def job(self, row: int) -> int:
        return self.cluster[row] << 32 | self.proc[row]

    def job_name(self, row: int) -> tuple[str, str]:
        """The schedd, and the job's id there."""
        schedd, cluster = divmod(self.cluster[row], 1 << 32)
        return self.schedds[schedd], f"{cluster}.{self.proc[row]}"

    def grouped(self, column: Sequence[int]) -> Iterator[Sequence[int]]:
        """The rows that share each value, in order of starting. For columns of few values."""
        groups: dict[int, array[int]] = defaultdict(lambda: array("I"))
        for row in self.in_order:
            groups[column[row]].append(row)
        return iter(groups.values())
