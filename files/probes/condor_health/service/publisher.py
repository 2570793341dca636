"""Sends the ad on each change and each beat, and has the collector told when it matters."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping

from ..common.classad import render
from ..common.heartbeat import BEAT
from ..policy.ad import gist
from .feed import Fifo, Printer
from .refresh import CollectorRefresh

# After a longer gap the startd may have told the collector that the probe is silent.
GAP = 5.0


class Publisher:
    def __init__(self, feed: Fifo | Printer, refresh: CollectorRefresh | None) -> None:
        self._feed = feed
        self._refresh = refresh
        self._body = self._gist = ""
        self._news = False
        self._last_sent = -math.inf

    @property
    def startd_is_up(self) -> bool:
        return self._feed.connected

    @property
    def due(self) -> float:
        return self._refresh.due if self._refresh else math.inf

    def set_ad(self, ad: Mapping[str, object]) -> bool:
        """Returns whether more than figures changed; those wait for the next beat."""
        earlier, self._gist, self._body = self._gist, gist(ad), render(ad)
        self._news |= self._gist != earlier
        return self._gist != earlier

    def update(self, now: float, *, beat: bool) -> None:
        self._news |= self._feed.connect()
        if beat or self._news:
            self._send(now)
        if self._refresh:
            self._refresh.update(now, startd_is_up=self.startd_is_up)

    def _send(self, now: float) -> None:
        wall_time = time.time()
        news = self._news or abs(wall_time - self._last_sent) > GAP
        # Without this, an idle slot of a release with HTCONDOR-3709 keeps to the last verdict.
        ending = "- update:true" if news else "-"
        # The beat comes last, so that an ad that is cut short counts as silence.
        if not self._feed.send(f"{self._body}{BEAT} = {int(wall_time)}\n{ending}\n"):
            return
        if self._refresh and news:
            self._refresh.request(now)
        self._news, self._last_sent = False, wall_time
