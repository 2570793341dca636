"""Lets controller plug-ins import the probe's package, so that both sides validate alike."""

import sys

from .zipapp import FILES

PACKAGE = FILES / "probes" / "condor_health"

sys.path.insert(0, str(PACKAGE.parent))
