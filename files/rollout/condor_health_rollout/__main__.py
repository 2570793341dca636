"""Runs the step that the argument names, on the JSON that standard input has."""

import json
import sys

request = json.load(sys.stdin)
# The probe that is being rolled out, and not any that is installed.
sys.path.insert(0, f"{request['stage']}/condor-health")

from .steps import run_step  # noqa: E402

print(json.dumps(run_step(sys.argv[1], request)))
