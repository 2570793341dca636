"""Do one step of the Ansible role's work. Its input and output change between releases."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from ..condor.tools import NodeError
from ..rollout.condor_config import CondorConfig
from ..rollout.gate import check_gate, gate_path
from ..rollout.steps import STEPS, run_step


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("step", choices=[*STEPS, "check-gate"])
    parser.add_argument("file", metavar="FILE", nargs="?", help="for check-gate")


def run(args: argparse.Namespace) -> int:
    if args.step != "check-gate":
        print(json.dumps(run_step(args.step, json.load(sys.stdin))))
        return 0
    condor = CondorConfig()
    try:
        check_gate(condor, gate_path(condor), Path(args.file or "/dev/stdin").read_text())
    except NodeError as error:
        sys.exit(f"condor-health: {error}")
    return 0
