"""Prometheus metrics, once: on stdout, or in a file for node_exporter's textfile collector."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..errors import PoolError
from ..outputs.output import note, write_file
from ..query.extras import require
from ..query.pool import Pool


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", type=Path, help="replaced atomically")


def run(args: argparse.Namespace) -> int:
    client = require("prometheus_client")
    from ..outputs.metrics import Reading  # noqa: PLC0415

    reading = Reading()
    try:
        answered = reading.refresh(Pool.from_arguments(args))
    except (PoolError, OSError) as error:
        # The last good file would go on saying that the pool is up.
        note(f"condor-health-pool: {error}")
        reading.give_up()
        answered = False
    content = client.generate_latest(reading)
    if args.output:
        write_file(args.output, content)
    else:
        sys.stdout.buffer.write(content)
    return 0 if answered else 3
