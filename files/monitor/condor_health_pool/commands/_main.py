"""The `condor-health-pool` command."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence

from condor_health.common.classad import printable
from condor_health.common.command_line import CANNOT_TELL, INTERRUPTED, Parser, parse

from .. import commands
from ..errors import PoolError
from ._arguments import add_connection_options


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = Parser(prog="condor-health-pool", description="The health of an HTCondor pool.")
    parser.set_defaults(config=None, pool=None, timeout=None)
    args = parse(parser, commands, add_connection_options, argv)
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
        return INTERRUPTED
    except Exception:
        # Python would exit with 1, which means a partial answer, and WARNING to Nagios.
        sys.excepthook(*sys.exc_info())
        return CANNOT_TELL
    return status
