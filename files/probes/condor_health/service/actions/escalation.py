"""Lets `evict` and `shutdown` through only after the pool-wide brake has had its say."""

from __future__ import annotations

import math
import os
import time
from dataclasses import dataclass
from functools import partial

from ...check import Check
from ...condor import peers
from ...policy.ad import ActionState
from ...policy.holds import PROBE, SHUTDOWN, Hold
from ...policy.verdict import Standing
from ...system.forking import become, find_account
from ..errands import TOOL_TIMEOUT
from ._action import Action, Situation, announce

# The exit statuses of the errand that asks.
CLEAR, WIDESPREAD, NO_ANSWER = 0, 1, 2


@dataclass
class _Case:
    action: str
    ask_at: float
    note: str
    answer: int | None = None
    settled: bool = False


class Escalation(Action):
    """The brake is asked once for each fault: asked again as a pool mends, it would let go."""

    def prepare(self) -> None:
        self._account = find_account(self._settings.user)
        self._cases: dict[str, _Case] = {}

    def update(self, situation: Situation) -> ActionState:
        verdict, debouncers, now, _ = situation
        for name, check in self._checks.items():
            standing = verdict.checks[name]
            if not _calls_for(check.on_fail, standing):
                self._cases.pop(name, None)
                continue
            case = self._cases.get(name) or self._open(name, check, now)
            if case.settled or not debouncers[name].certain:
                continue
            if case.answer is not None:
                self._settle(case, standing)
            elif now >= case.ask_at and not self._errands.busy(f"ask about {name}"):
                case.ask_at = math.inf
                answered = partial(setattr, case, "answer")
                self._errands.start(f"ask about {name}", partial(self._ask, name), answered)
        evicting = frozenset(
            name
            for name, case in self._cases.items()
            if case.action == "evict" and case.settled and case.answer == CLEAR
        )
        under_way = evicting or any(hold.action == "evict" for hold in verdict.holds)
        note = "; ".join(case.note for case in self._cases.values())
        return ActionState("evict" if under_way else "", note, evicting)

    def _open(self, name: str, check: Check, now: float) -> _Case:
        action = check.on_fail
        # The other nodes need time for their own next run.
        wait = max(self._settings.brake_wait, 2 * check.interval)
        wait += self._settings.brake_jitter * os.urandom(1)[0] / 255
        note = f"{action} for {name} follows in {wait:.0f} s, unless many nodes have the fault"
        announce("warn", action, note, name)
        self._cases[name] = _Case(action, now + wait, note)
        return self._cases[name]

    def _ask(self, name: str) -> int:
        # Only root holds the node's token; reading the answer needs no privilege.
        answer = peers.ask_collector(peers.shows_fault_of(name), TOOL_TIMEOUT)
        become(self._account)
        share = peers.share_in(answer)
        if share is None:
            return NO_ANSWER
        return WIDESPREAD if share > self._settings.brake_percent else CLEAR

    def _settle(self, case: _Case, standing: Standing) -> None:
        case.settled = True
        subject = f"{case.action} for {standing.name}"
        if case.answer == CLEAR:
            case.note = f"{subject} goes ahead"
        elif case.answer == WIDESPREAD:
            share = f"more than {self._settings.brake_percent:g}% of the other nodes"
            case.note = f"{subject} is held back by the brake: {share} have the fault"
        else:
            case.note = f"{subject} is held back by the brake: the collector cannot be asked"
        announce("warn", case.action, case.note, standing.name)
        if case.answer == CLEAR and case.action == "shutdown":
            reason = f"{standing.reason}; HTCondor is shut down until condor-health release"
            hold = Hold(SHUTDOWN, reason, PROBE, int(time.time()), None, "shutdown", standing.name)
            self._ledger.edit(lambda ledger: ledger.add_hold(hold))


def _calls_for(action: str, standing: Standing) -> bool:
    fails = standing.enforced and standing.blocks and standing.result.status == "fail"
    if not (fails and action in ("evict", "shutdown")):
        return False
    # HTCondor stays down until someone comes, so nothing that a job can cause may stop it.
    return action == "evict" or (
        standing.effect == "close" and standing.result.nature != "pressure"
    )
