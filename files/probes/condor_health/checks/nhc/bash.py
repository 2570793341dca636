"""Runs nhc.conf lines in one fresh bash, with the site's scripts sourced."""

from __future__ import annotations

import math
import os
import pkgutil
import socket
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from shlex import join, quote

from ...common.matching import MatchString
from ...options import ConfigError
from ...system.ownership import require_trusted
from ...system.programs import Completed, find_program, run_program
from .conf import Line
from .shell import defines_names, files_run, required_commands

DEFAULT_CONF = "/etc/nhc/nhc.conf"
INSTALLED_SCRIPTS = "/etc/nhc/scripts"
INSTALLED_SETTINGS = ("/etc/sysconfig/nhc", "/etc/default/nhc")
_HELPER_FOLDERS = ("/usr/libexec/nhc", "/usr/lib/nhc")
# Ends the shell's process group before the supervisor gives up on this worker.
_SHARE_OF_TIMEOUT = 0.95


@dataclass(frozen=True)
class Report:
    # started, died, returned, missing, harmful or unparsable
    kind: str
    # None while the scripts are being sourced.
    line: Line | None
    text: str


@dataclass(frozen=True)
class Run:
    lines: Sequence[Line]
    completed: Completed

    def reports(self) -> list[Report]:
        by_number = {str(line.number): line for line in self.lines}
        records = (record.split(" ", 2) for record in self.completed.stdout.split("\0"))
        return [
            Report(fields[0], by_number.get(fields[1]), fields[2])
            for fields in records
            if len(fields) == 3
        ]


def run_lines(
    lines: Sequence[Line], conf: str, scripts_dir: str | None, timeout: float, *, inspect_only: bool
) -> Run:
    """With `inspect_only`, checks are looked up and not called. Raises ConfigError."""
    bash = find_program("bash")
    if bash is None:
        raise ConfigError("bash is not installed: install it")
    sound = [line for line in lines if not line.problem]
    for line in sound:
        if (files := files_run(line.command)) and _may_apply(line):
            _trusted(filter(os.path.isfile, files))
    script = [
        _nhc_variables(bash, conf, scripts_dir or INSTALLED_SCRIPTS),
        f"_ch_timeout={math.ceil(timeout)} _ch_inspect_only={'1' if inspect_only else ''}",
        f"_ch_settings=({join(_trusted(filter(os.path.exists, INSTALLED_SETTINGS)))})",
        f"_ch_scripts=({join(_scripts(scripts_dir))})",
        *(_line_variables(line, inspect_only=inspect_only) for line in sound),
        _resource("helpers.bash"),
        _resource("driver.bash"),
    ]
    # Not an argument: `ps` would show the lines, and a process check would find its own words.
    with open(os.memfd_create("nhc"), "wb") as file:
        file.write(os.fsencode("\n".join(script)))
        file.flush()
        argv = [bash, f"/proc/{os.getpid()}/fd/{file.fileno()}"]
        return Run(lines, run_program(argv, timeout * _SHARE_OF_TIMEOUT))


def _may_apply(line: Line) -> bool:
    """Another host's line may name a file server that this host cannot reach."""
    with suppress(ValueError):
        return MatchString(line.native_mask).matches(socket.gethostname())
    return True


def _nhc_variables(bash: str, conf: str, scripts_dir: str) -> str:
    host = socket.gethostname()
    variables = {
        "PATH": "/sbin:/usr/sbin:/bin:/usr/bin",
        "SHELL": bash,
        "HOSTNAME": host,
        "HOSTNAME_S": host.partition(".")[0],
        "NAME": "nhc",
        "CONFDIR": os.path.dirname(INSTALLED_SCRIPTS),
        "CONFFILE": conf,
        "INCDIR": scripts_dir,
        "HELPERDIR": next(filter(os.path.isdir, _HELPER_FOLDERS), _HELPER_FOLDERS[0]),
        **dict.fromkeys(("DEBUG", "SILENT", "VERBOSE", "NHC_CHECK_ALL"), "0"),
    }
    return "export NHC_PID=$$ " + join(f"{name}={value}" for name, value in variables.items())


def _line_variables(line: Line, *, inspect_only: bool) -> str:
    columns = {
        "masks": line.mask,
        "commands": line.command,
        "required": " ".join(required_commands(line.command, at_rollout=inspect_only)),
        "defines": "1" if inspect_only and defines_names(line.command) else "",
    }
    return " ".join(f"_ch_{name}[{line.number}]={quote(text)}" for name, text in columns.items())


def _scripts(scripts_dir: str | None) -> list[str]:
    installed = INSTALLED_SCRIPTS if os.path.isdir(INSTALLED_SCRIPTS) else None
    paths = []
    for folder in _trusted(dict.fromkeys(filter(None, (installed, scripts_dir)))):
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            raise ConfigError(f"cannot read {folder}: {error.strerror}") from None
        paths += [f"{folder}/{name}" for name in names if name.endswith(".nhc") and name[0] != "."]
    for path in _trusted(paths):
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            raise ConfigError(f"{path} is not a readable file")
    return paths


def _trusted(paths: Iterable[str]) -> list[str]:
    listed = list(paths)
    for path in listed:
        require_trusted(path)
    return listed


def _resource(name: str) -> str:
    return (pkgutil.get_data(__package__, name) or b"").decode()
