"""One fault on a pool's first node, from start to end, under a stream of real jobs."""

import time
from contextlib import contextmanager

from lab import wait_until

# Several negotiation cycles then fit into a short test. UPDATE_INTERVAL keeps its default.
QUICK_NEGOTIATOR = """\
NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 1
NEGOTIATOR_MIN_INTERVAL = 1
"""
_FINISH = "/run/lab/finish"


class Drill:
    def __init__(self, pool):
        self.pool = pool
        self.node, self.other = pool.nodes
        self.stream = pool.stream(seconds=1, max_idle=40)

    @contextmanager
    def fault(self, inject, reason, mend=None):
        """Yields the collector's ad of the closed node, and afterwards sees the node recover."""
        pool, node = self.pool, self.node
        node.wait_open()
        node.run(["rm", "-f", _FINISH])
        script = f"until [ -e {_FINISH} ]; do sleep 0.5; done"
        running = pool.submit(script, on=node, priority=1)
        (started,) = running.wait_started()
        self.stream.wait_started(node, since=started.time - 1)
        try:
            inject()
            node.wait_closed(reason)
            closed = time.time()
            yield wait_until(lambda: self._ad_with(reason), "the collector to show the reason")
            node.run(["touch", _FINISH])
            (finished,) = running.wait_finished()
            assert (finished.exit_code, len(running.starts())) == (0, 1), finished
            # Two slots need over a negotiation cycle for these.
            self.stream.wait_finished(self.other, since=closed, count=8)
            wait_until(self._is_idle, f"{node} to be idle")
            late = self.stream.starts(node, since=closed)
            assert len(late) <= 1, late
            assert reason in node.probe.status()["reason"]
        finally:
            node.run(["touch", _FINISH])
            mended = time.time()
            (mend or node.mend)()
        self.stream.wait_started(node, since=mended)
        assert node.ad()["StartError"] == ""

    def _ad_with(self, reason):
        ad = self.pool.collector_ad(self.node)
        assert reason in ad["StartError"], ad
        return ad

    def _is_idle(self):
        slots = self.pool.collector_ads("-constraint", f'Machine == "{self.node}"')
        return all(slot["State"] == "Unclaimed" for slot in slots)
