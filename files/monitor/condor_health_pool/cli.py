"""The `condor-health-pool` command."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import NoReturn

from condor_health.common.version import VERSION

from . import commands, settings
from .errors import PoolError
from .output import printable

CANNOT_TELL = 3


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse exits with 2, which Nagios reads as CRITICAL.
        self.exit(CANNOT_TELL, f"{self.format_usage()}{self.prog}: {message}\n")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = list(sys.argv[1:] if argv is None else argv)
    args = _parser(arguments[0] if arguments else "").parse_args(arguments)
    try:
        status = int(args.run(args))
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes stdout again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (PoolError, OSError) as error:
        print(f"condor-health-pool: {printable(str(error))}", file=sys.stderr)
        return CANNOT_TELL
    except KeyboardInterrupt:
        return 130
    except Exception:
        # Python would exit with 1, which means a partial answer, and WARNING to Nagios.
        sys.excepthook(*sys.exc_info())
        return CANNOT_TELL
    return status


def _parser(chosen: str) -> argparse.ArgumentParser:
    parser = _Parser(prog="condor-health-pool", description="The health of an HTCondor pool.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    parser.set_defaults(config=None, pool=None, timeout=None)
    settings.add_options(parser)
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    modules = {
        module.name.replace("_", "-"): module.name
        for module in pkgutil.iter_modules(commands.__path__)
        if not module.name.startswith("_")
    }
    for name in [chosen] if chosen in modules else modules:
        command = importlib.import_module(f"{commands.__name__}.{modules[name]}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        subparser.set_defaults(run=command.run)
        command.configure(subparser)
        settings.add_options(subparser)
    return parser
