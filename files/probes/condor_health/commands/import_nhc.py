"""Print an nhc.conf as inventory YAML, with native checks where they exist. Executes nothing."""

from __future__ import annotations

import argparse

from ..nhc_import.importer import translate
from ..nhc_import.inventory import inventory_yaml


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an NHC configuration")


def run(args: argparse.Namespace) -> int:
    print(inventory_yaml(translate(args.file)), end="")
    return 0
