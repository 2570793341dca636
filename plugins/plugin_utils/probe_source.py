"""Lets controller plug-ins import the node's code, so that both sides validate alike."""

import sys

from .zipapp import FILES

PACKAGE = FILES / "probes" / "condor_health"
ROLLOUT = FILES / "rollout" / "condor_health_rollout"

sys.path[:0] = [str(PACKAGE.parent), str(ROLLOUT.parent)]
