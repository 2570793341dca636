"""Prometheus metrics, once: on stdout, or in a file for node_exporter's textfile collector."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from ..extras import require
from ..output import write_file
from ..pool import Pool


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", type=Path, help="replaced atomically")


def run(args: argparse.Namespace) -> int:
    client = require("prometheus_client")
    from ..metrics import Reading  # noqa: PLC0415

    reading = Reading()
    answered = reading.refresh(Pool.from_arguments(args))
    content = client.generate_latest(reading)
    if args.output:
        write_file(args.output, content)
    else:
        sys.stdout.buffer.write(content)
    return 0 if answered else 3
