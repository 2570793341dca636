"""Check a config file. Exits 0 if it is valid, and 3 if not."""

from __future__ import annotations

import argparse

from ..config.file import load_config, preflight_problems
from ..options import ConfigError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument(
        "--on-node",
        action="store_true",
        help="also look at this node, for the scripts and functions that the checks name",
    )


def run(args: argparse.Namespace) -> int:
    config = load_config(args.file)
    if args.on_node and (problems := preflight_problems(config.checks_for_this_host())):
        raise ConfigError("\n".join(f"{args.file}: {problem}" for problem in problems))
    print(f"{args.file} is valid; enabled checks: {len(config.checks)}")
    return 0
