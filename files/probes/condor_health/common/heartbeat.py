"""When a probe counts as silent. The gate's file says the same in HTCondor's language."""

BEAT = "NodeHealthBeat"
BEAT_INTERVAL = 2.0
# Also for a node of release 0.1, which does not publish its own.
DEFAULT_GRACE = 20
BEATING = f"MyCurrentTime - {BEAT} < (NodeHealthGrace ?: {DEFAULT_GRACE})"


def is_silent(beat_age: float, grace: float) -> bool:
    return beat_age >= grace
