"""One self-contained HTML page: the problems, and a map of every node and core."""

from __future__ import annotations

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

from condor_health.common.command_line import duration

from ..errors import PoolError
from ..model.census import read_nodes
from ..model.usage import read_slots
from ..outputs.output import write_file
from ..outputs.page.render import Heading, render_failure, render_pool
from ..query.pool import Pool


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", type=Path, help="replaced atomically")
    parser.add_argument(
        "--interval",
        metavar="TIME",
        type=duration,
        default="5m",
        help="how often the page is rewritten; it warns when three times as old (default: 5m)",
    )


def run(args: argparse.Namespace) -> int:
    heading = Heading("", time.time(), args.interval)
    try:
        pool = Pool.from_arguments(args)
        heading = replace(heading, pool=", ".join(pool.collectors))
        page = render_pool(heading, read_nodes(pool), read_slots(pool))
    except (PoolError, OSError) as error:
        # The last good page would go on showing a healthy pool.
        if args.output:
            write_file(args.output, render_failure(heading, str(error)).encode())
        raise
    if args.output:
        write_file(args.output, page.encode())
    else:
        sys.stdout.buffer.write(page.encode())
    return 0
