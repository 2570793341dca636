"""Prometheus metrics over HTTP. A scrape gets the latest reading and never waits on the pool."""

from __future__ import annotations

import argparse
import time

from ..arguments import duration, listen_address
from ..errors import PoolError
from ..extras import require
from ..pool import Pool


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--listen",
        metavar="ADDRESS:PORT",
        type=listen_address,
        default="127.0.0.1:9619",
        help="where to serve (default: %(default)s)",
    )
    parser.add_argument(
        "--interval",
        metavar="TIME",
        type=duration,
        default="1m",
        help="the pause between readings of the pool (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    client = require("prometheus_client")
    from ..metrics import Reading  # noqa: PLC0415

    settings = Pool.from_arguments(args).settings
    reading = Reading()
    reading.refresh(Pool(settings))
    registry = client.CollectorRegistry()
    registry.register(reading)
    host, port = args.listen
    try:
        client.start_http_server(port, host, registry)
    except OSError as error:
        raise PoolError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    while True:
        time.sleep(args.interval)
        reading.refresh(Pool(settings))
