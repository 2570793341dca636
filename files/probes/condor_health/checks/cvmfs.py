from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from .. import values
from ..common.classad import one_line
from ..options import Option
from ..result import Result, fail, ok, unknown
from ._shared.tool_check import ToolCheck

CONFIG = Path("/etc/cvmfs")


def _repository(value: object) -> str:
    """name"""
    name = values.text(value).strip().removeprefix("/cvmfs/").rstrip("/")
    if not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise ValueError(f"{value!r:.80} is not one repository's name, such as atlas.cern.ch")
    return name


class Cvmfs(ToolCheck):
    """CVMFS repositories mount and answer, by `cvmfs_config probe`.

    They are a shared service, so a failure here closes every node at once. Give each experiment's
    repositories a check of their own, with `applies_to`.
    """

    repositories = Option(
        values.list_of(_repository), "Their names. Unset, those in `CVMFS_REPOSITORIES`.", []
    )

    tool = "cvmfs_config"
    defaults: ClassVar[Mapping[str, object]] = {"interval": 60, "timeout": 60}

    @classmethod
    def detect(cls) -> dict[str, dict[str, object]]:
        files = [*CONFIG.glob("default.d/*.conf"), *CONFIG.glob("default.local")]
        setting = rb"(?m)^[ \t]*(export\s+)?CVMFS_REPOSITORIES=[\"']?[\w$`]"
        listed = any(re.search(setting, file.read_bytes()) for file in files)
        return {"cvmfs": {"on_fail": "warn"}} if listed and cls().tool_path() else {}

    def argument_lists(self) -> list[tuple[str, ...]]:
        return [("probe", *self.repositories)]

    def collect(self) -> str:
        completed = self.run_tool(*self.argument_lists()[0])
        return completed.stdout + completed.stderr

    def timed_out(self) -> Result:
        names = ", ".join(self.repositories) or "CVMFS"
        message = f"no answer from {names} in {self.timeout:g} s: check the proxy and the cache"
        return fail("hung", message, nature="pressure")

    def judge(self, output: str) -> Result:
        probes = re.findall(r"Probing (/[\w./-]{1,200}?)\.\.\.[ \t]*(OK|Failed|)", output)
        failed = [path for path, verdict in probes if verdict == "Failed"]
        if failed:
            advice = "see cvmfs_config chksetup, and check the proxy"
            return fail("unavailable", f"no answer from {', '.join(failed)}: {advice}")
        if not probes:
            start = one_line(output.strip(), 200) or "nothing"
            return unknown("unreadable", f"expected cvmfs_config probe, and got {start}")
        answers = [verdict for _, verdict in probes if verdict]
        if len(answers) < max(len(self.repositories), output.count("Prob")):
            return unknown("unreadable", "the output of cvmfs_config probe is cut off")
        return ok(f"repositories that answer: {len(probes)}")
