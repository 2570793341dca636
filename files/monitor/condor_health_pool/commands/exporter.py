"""Prometheus metrics over HTTP. A scrape gets the latest reading and never waits on the pool."""

from __future__ import annotations

import argparse
import os
import socket
import time

from condor_health.common.command_line import duration

from ..errors import PoolError
from ..query.extras import require
from ..query.pool import Pool
from ._arguments import listen_address


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--listen",
        metavar="ADDRESS:PORT",
        type=listen_address,
        default="127.0.0.1:19618",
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
    from ..outputs.metrics import Reading  # noqa: PLC0415

    settings = Pool.from_arguments(args).settings
    reading = Reading()
    registry = client.CollectorRegistry()
    registry.register(reading)
    host, port = args.listen
    try:
        client.start_http_server(port, host, registry)
    except OSError as error:
        raise PoolError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    _tell_systemd()
    while True:
        reading.refresh(Pool(settings))
        time.sleep(args.interval)


def _tell_systemd() -> None:
    """`systemctl start` waits for this, so a port that is taken fails the role."""
    if address := os.environ.pop("NOTIFY_SOCKET", ""):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            systemd.sendto(b"READY=1", "\0" + address[1:] if address[0] == "@" else address)
