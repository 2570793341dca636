"""Looks after kept pools: PYTHONPATH=tests python -m lab --help"""

import argparse
import os

from . import provision
from .image import DEFAULT_RELEASE, RELEASES, Unavailable, ensure_image

APT_REFUSED = 69

parser = argparse.ArgumentParser(prog="python -m lab")
commands = parser.add_subparsers(dest="command", required=True)
image = commands.add_parser("image", help="build an image unless it exists")
image.add_argument("release", nargs="?", choices=RELEASES, default=DEFAULT_RELEASE)
commands.add_parser("list", help="name the pools on this machine")
commands.add_parser("remove", help="remove a pool").add_argument("pool")
enter = commands.add_parser("exec", help="run a command, or a shell, on a machine of a pool")
enter.add_argument("pool")
enter.add_argument("machine")
enter.add_argument("argv", nargs=argparse.REMAINDER)
args = parser.parse_args()

pools = sorted(folder.name for folder in provision.POOLS.glob("*"))
if args.command == "image":
    try:
        print(ensure_image(args.release))
    except Unavailable as error:
        parser.exit(APT_REFUSED, f"{error}\n")
elif args.command == "list":
    print(*pools, sep="\n")
elif args.pool not in pools:
    parser.error(f"there is no pool {args.pool}")
elif args.command == "remove":
    provision.remove(args.pool)
else:
    flags, container = "-it" if os.isatty(0) else "-i", f"nodehealth-{args.pool}-{args.machine}"
    podman = ["podman", "--log-level=error", "exec", flags, container]
    os.execvp("podman", [*podman, *(args.argv or ["bash"])])
