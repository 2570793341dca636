"""check_cmd_*"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from .arguments import Call, Native, NoEquivalentError, Translator, whole

_DEFAULT_TIMEOUT = "5"
# NHC runs a command as root, and `command` does not. These give anyone the same answer, while
# journalctl or dmesg would show nothing wrong to a user who may not read the log.
_NEEDS_NO_ROOT = re.compile(
    r"(true|false|echo|printf|sleep|uname|arch|nproc|lscpu|lsmod|modinfo|getenforce|selinuxenabled"
    r"|getconf|uptime|free|findmnt|mountpoint|pgrep|pidof|ibstat|ibstatus|ibv_devinfo|ping"
    r"|dpkg-query|rpm -q\w*|getent (passwd|group|a?hosts)|id \w\S*|numactl (-H|--hardware)"
    r"|systemctl( -q| --quiet)? is-(active|enabled|failed)|chronyc (-n )?(tracking|sources))( .*)?"
    r"|hostname( -[sfi])?|mount|lspci( -n+)?|ifconfig( \S+)?|nvidia-smi( -L| -q| --query-gpu=.*)?"
    r"|ip( -\w+)* (a|addr|address|l|link|r|route)( show.*)?"
)
_SYSTEM_FOLDERS = ("", "/bin", "/sbin", "/usr/bin", "/usr/sbin")


def _command(known: str, call: Call) -> Iterator[Native]:
    listed, argv = call.flags(known)
    flags = dict(listed)
    argv = flags.get("e", "").split() or argv
    call.require_unset("PATH", "LD_LIBRARY_PATH", "LANG", "LC_ALL")
    folder, program = posixpath.split(argv[0] if argv else "")
    if " " in program:
        raise NoEquivalentError("its program and arguments are quoted as one word")
    if folder not in _SYSTEM_FOLDERS or not _NEEDS_NO_ROOT.fullmatch(
        " ".join([program, *argv[1:]])
    ):
        raise NoEquivalentError("its command may need root")
    patterns = [value for flag, value in listed if flag == "m"]
    options = {
        "type": "command",
        "argv": argv,
        "exit_status": whole(flags.get("r", "0")),
        **({"lines": patterns, "trim_lines": False} if patterns else {}),
        "timeout": whole(flags.get("t", _DEFAULT_TIMEOUT)),
        # NHC fails a command that is late or missing.
        "on_unknown": "close",
    }
    yield Native(f"command_{program}", options)


TRANSLATORS: dict[str, Translator] = {
    "check_cmd_output": partial(_command, "e:m:r:t:"),
    "check_cmd_status": partial(_command, "r:t:"),
}
