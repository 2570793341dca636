"""The command line of both programs: a module for each command, found by its name."""

from __future__ import annotations

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import NoReturn

from .times import period
from .version import VERSION

CANNOT_TELL = 3
INTERRUPTED = 130


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse exits with 2, which means a failed node, and CRITICAL to Nagios.
        self.exit(CANNOT_TELL, f"{self.format_usage()}{self.prog}: {message}\n")


def parse(
    parser: Parser,
    commands: ModuleType,
    add_options: Callable[[argparse.ArgumentParser], None],
    argv: Sequence[str] | None,
) -> argparse.Namespace:
    """`add_options` adds those that may stand before or after any command."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    add_options(parser)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    modules = {
        module.name.replace("_", "-"): module.name
        for module in pkgutil.iter_modules(commands.__path__)
        if not module.name.startswith("_")
    }
    # Importing only the chosen command keeps the service small.
    for name in modules.keys() & arguments[:1] or modules:
        command = importlib.import_module(f"{commands.__name__}.{modules[name]}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        subparser.set_defaults(run=command.run)
        command.configure(subparser)
        add_options(subparser)
    return parser.parse_args(arguments)


def duration(text: str) -> float:
    try:
        return period(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
