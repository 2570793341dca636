"""Check a config file. Exits 0 if it is valid, and 3 if not."""

from __future__ import annotations

import argparse

from ..config import load_config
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
    problems = []
    for name, check in config.checks_for_this_host().items() if args.on_node else ():
        try:
            check.preflight()
        except ConfigError as error:
            problems.append(f"{args.file}: check {name!r}: {error}")
    if problems:
        raise ConfigError("\n".join(problems))
    print(f"{args.file} is valid; enabled checks: {len(config.checks)}")
    return 0
