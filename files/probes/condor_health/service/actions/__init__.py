"""What the service does to the node beyond closing it. Each file here defines one Action."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Iterable

from ...check import ACTIONS
from ...policy.ad import ActionState
from ._action import Action, Situation


def action_types() -> list[type[Action]]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return Action.__subclasses__()


def act(actions: Iterable[Action], situation: Situation) -> ActionState:
    """What all of them are doing, the strongest first."""
    states = [action.update(situation) for action in actions]
    states.sort(key=lambda state: -ACTIONS.index(state.name) if state.name in ACTIONS else 0)
    note = "; ".join(state.note for state in states if state.note)
    return ActionState(states[0].name, note, frozenset().union(*(each.evicting for each in states)))
