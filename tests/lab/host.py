"""Runs commands on the machine that hosts the lab."""

import fcntl
import os
import runpy
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path

LAB = Path(__file__).resolve().parent
CHECKOUT = LAB.parents[1]
# Outside the checkout, so that every clone shares one image and one list of pools.
STATE = Path("/var/tmp/nodehealth-lab")


class CommandError(AssertionError):
    pass


def run(argv, *, stdin="", check=True, timeout=180, **options):
    """A CompletedProcess with text output. With `check`, a failure raises with that output."""
    argv = [str(word) for word in argv]
    done = subprocess.run(
        argv,
        input=stdin if isinstance(stdin, bytes) else stdin.encode(),
        capture_output=True,
        timeout=timeout,
        check=False,
        **options,
    )
    done.stdout = done.stdout.decode(errors="replace")
    done.stderr = done.stderr.decode(errors="replace")
    if check and done.returncode:
        raise CommandError(
            f"{shlex.join(argv)}\nexited with {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return done


def podman(*arguments, **options):
    environment = {**os.environ, "CONTAINERS_CONF": str(LAB / "containers.conf")}
    return run(["podman", "--log-level=error", *arguments], env=environment, **options)


@contextmanager
def locked(name):
    STATE.mkdir(mode=0o700, exist_ok=True)
    with (STATE / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def program_of(*packages):
    """Folders under files/ as one executable, built by the roles' own code."""
    zipapp = runpy.run_path(str(CHECKOUT / "plugins/plugin_utils/zipapp.py"))
    return zipapp["build"]([CHECKOUT / "files" / package for package in packages])
