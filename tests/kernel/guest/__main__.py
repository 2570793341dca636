"""Molecule's handle on the guest in $GUEST_FOLDER."""

import argparse
import os
import shutil
from pathlib import Path

from .guest import Guest

parser = argparse.ArgumentParser(prog="python -m kernel.guest", description=__doc__)
parser.add_argument("action", choices=["create", "destroy"])
action = parser.parse_args().action

guest = Guest(Path(os.environ["GUEST_FOLDER"]))
if action == "create":
    guest.start()
    guest.wait_booted()
else:
    guest.stop()
    shutil.rmtree(guest.folder, ignore_errors=True)
