"""The rule's numbers, and what it may ask of the world outside."""

from __future__ import annotations

from dataclasses import dataclass

# How long a failure counts as evidence, and a group stays on probation.
WINDOW = 3600.0
# How long a node or a GPU stays on probation if no job comes to settle it.
PROBATION = 6 * 3600.0
# A user whose jobs fail on more than this share of the other nodes gains nothing by waiting.
HOPELESS_PERCENT = 50.0


@dataclass(frozen=True)
class Limits:
    quick: float = 60
    streak: int = 4
    users: int = 3
    back_off: float = 300
    max_back_off: float = 3600
    brake_wait: float = 90
    brake_percent: float = 10

    def pause(self, level: int) -> float:
        """The back-off after `level` earlier ones."""
        return min(self.back_off * float(2 ** min(level, 30)), self.max_back_off)


class World:
    """As it stands, the world of a replay: the canary passes and no other node is in trouble."""

    def canary(self, now: float) -> str:
        """What failed, or ""."""
        return ""

    def share_suspecting(self, user: str) -> float | None:
        """The percentage of other nodes on which this user's jobs fail; None if unknown."""
        return 0.0

    def note(self, now: float, decision: str) -> None:
        """Hears of each decision."""
