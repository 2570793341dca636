"""The `condor-health` command."""

from __future__ import annotations

import argparse
import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

from . import commands
from .common.version import VERSION
from .config import DEFAULT_PATH
from .options import ConfigError
from .result import EXIT_CODES


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse exits with 2, which here means a failed node.
        self.exit(EXIT_CODES["unknown"], f"{self.format_usage()}{self.prog}: {message}\n")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    arguments = list(sys.argv[1:] if argv is None else argv)
    args = _parser(arguments[0] if arguments else "").parse_args(arguments)
    try:
        return int(args.run(args))
    except (ConfigError, OSError) as error:
        print(f"condor-health: {error}", file=sys.stderr)
        return EXIT_CODES["unknown"]
    except KeyboardInterrupt:
        return 130


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = _Parser(prog="condor-health", description="The health of this HTCondor execute node.")
    config_help = f"the probe's config (default: {DEFAULT_PATH})"
    parser.add_argument("--config", metavar="FILE", default=DEFAULT_PATH, help=config_help)
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    modules = {
        module.name.replace("_", "-"): module.name
        for module in pkgutil.iter_modules(commands.__path__)
        if not module.name.startswith("_")
    }
    # Importing only the chosen command keeps the service small.
    for name in [chosen] if chosen in modules else modules:
        command = importlib.import_module(f"{commands.__name__}.{modules[name]}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        subparser.add_argument(
            "--config", metavar="FILE", default=argparse.SUPPRESS, help=config_help
        )
        subparser.set_defaults(run=command.run)
        command.configure(subparser)
    return parser
