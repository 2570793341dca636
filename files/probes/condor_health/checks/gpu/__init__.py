from __future__ import annotations

import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from ... import values
from ...common.classad import one_line
from ...common.gpu_names import gpu_name
from ...options import Option, optional
from ...result import Finding, Result
from .._shared.driver_log import DriverLog
from .._shared.gpu_results import gpu_fault, worst_with_gpus
from .._shared.tool_check import ToolCheck
from . import nvidia_log
from .nvidia_faults import CODES, Problem, problems_in_remarks, problems_of_gpu
from .nvidia_report import Report, parse_report

PCI_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY_CLASS = "0x10de", "0x03"
_NONE_FOUND = "No devices were found"


class Gpu(ToolCheck):
    """NVIDIA GPUs answer and are sound, by `nvidia-smi -q -x`.

    A GPU that is lost or missing, has bad memory, needs a reset or stays slowed by its hardware is
    taken out of service; the other GPUs and CPU jobs go on. A broken driver or a hung nvidia-smi
    turns away all GPU jobs. Errors that only the lifetime counters show warn.
    """

    count = optional(
        values.count,
        "How many GPUs there must be. A GPU that was seen since boot is missed even without this.",
    )
    slowdown_after = Option(
        values.duration, "How long a hardware slowdown lasts before it fails.", "5m"
    )
    ignore = Option(values.list_of(values.one_of(*CODES)), "Codes that are no fault here.", [])

    driver_log: ClassVar[DriverLog] = nvidia_log
    tool = "nvidia-smi"
    arguments = ("-q", "-x")
    defaults: ClassVar[Mapping[str, object]] = {"interval": 30, "timeout": 60}

    @classmethod
    def detect(cls) -> dict[str, dict[str, object]]:
        check = cls(timeout=20)
        try:
            # A shared image has the tool on nodes with no GPU as well.
            found = check.tool_path() and (_on_pci_bus() or "<gpu id=" in check.collect())
        except Finding:
            found = False
        return {"gpu": {}} if found else {}

    def timed_out(self) -> Result:
        message = f"nvidia-smi gave no answer in {self.timeout:g} s: see dmesg, and plan a reboot"
        return gpu_fault("hung", message)

    def explain(self, saved: str) -> Result:
        """One report alone, so a slowdown counts as lasting."""
        report = parse_report(saved)
        return self._result(report, self._problems(report, {}), _names(report))

    def judge(self, output: str) -> Result:
        report = parse_report(output)
        names = self.memory.setdefault("names", {})
        # A sick GPU may no longer tell its UUID.
        names.update(
            (gpu, name) for gpu, name in _names(report).items() if name != gpu or gpu not in names
        )
        problems = self._problems(report, names)
        if not report.whole:
            # One GPU's error can hide all the others; that does not mend them.
            heard = {problem.gpu for problem in problems} | report.gpus.keys()
            earlier = map(Problem._make, self.memory.get("failures", []))
            problems += [problem for problem in earlier if problem.gpu not in heard]
        problems = self._without_brief_slowdowns(problems)
        self.memory["failures"] = [
            list(problem) for problem in problems if problem.status == "fail" and problem.gpu
        ]
        return self._result(report, problems, names)

    def _problems(self, report: Report, known: Mapping[str, str]) -> list[Problem]:
        by_index = {str(index): address for index, address in enumerate(sorted(known))}
        found = [
            problem._replace(gpu=by_index.get(problem.gpu, problem.gpu))
            for problem in problems_in_remarks(report.remarks)
        ]
        found = [problem for problem in found if problem.code not in self.ignore]
        for address, fields in report.gpus.items():
            of_gpu = problems_of_gpu(address, fields)
            found += [problem for problem in of_gpu if problem.code not in self.ignore][:1]
        if report.whole or _NONE_FOUND in report.remarks:
            found += self._missing(report, known, {each.gpu for each in found if each.gpu})
        return found or _doubts(report)

    def _missing(self, report: Report, known: Mapping[str, str], named: set[str]) -> list[Problem]:
        advice = "see dmesg, then reboot or reseat it"
        missing = [
            Problem("fail", "missing", f"has vanished: {advice}", address)
            for address in known
            if address not in report.gpus and address not in named
        ]
        if self.count and len({*known, *report.gpus, *named}) < self.count:
            text = f"nvidia-smi finds {len(report.gpus)} of {self.count} GPUs: {advice}"
            missing.append(Problem("fail", "missing", text))
        return missing

    def _without_brief_slowdowns(self, problems: list[Problem]) -> list[Problem]:
        now, earlier = time.monotonic(), self.memory.get("slow_since", {})
        since = self.memory["slow_since"] = {
            each.gpu: earlier.get(each.gpu, now) for each in problems if each.code == "slowdown"
        }
        return [
            problem._replace(status="warn")
            if problem.code == "slowdown" and now - since[problem.gpu] < self.slowdown_after
            else problem
            for problem in problems
        ]

    @staticmethod
    def _result(report: Report, problems: list[Problem], names: Mapping[str, str]) -> Result:
        results = []
        for status, code, text, gpu in problems:
            name = names.get(gpu, gpu)
            short = re.sub(r"/(GPU-\w+).*", r" (\1)", name)
            message = f"GPU {short} {text}" if gpu else text
            if status == "fail":
                results.append(gpu_fault(code, message, name if _is_address(gpu) else None))
            else:
                results.append(Result(status, code, message))
        return worst_with_gpus(results, f"GPUs in order: {len(report.gpus)}")


def _is_address(gpu: str) -> bool:
    return re.fullmatch(r"[0-9a-f]+:[0-9a-f]+:[0-9a-f]+", gpu) is not None


def _names(report: Report) -> dict[str, str]:
    uuids = {gpu: re.search(r"\n(?:gpu_)?uuid=(.*)", text) for gpu, text in report.gpus.items()}
    return {gpu: gpu_name(gpu, uuid[1] if uuid else None) for gpu, uuid in uuids.items()}


def _doubts(report: Report) -> list[Problem]:
    if report.whole and report.gpus:
        return []
    if report.whole or _NONE_FOUND in report.remarks:
        text = "nvidia-smi finds no GPU: set count if there must be some"
        return [Problem("unknown", "not_present", text)]
    if report.gpus or re.search(r"<nvidia_smi_log|NVSMI LOG", report.remarks):
        return [Problem("unknown", "unreadable", "nvidia-smi's report is cut off or damaged")]
    start = one_line(report.remarks.strip().partition("\n")[0], 100) or "nothing"
    return [Problem("unknown", "unreadable", f"expected nvidia-smi -q -x, and got {start}")]


def _on_pci_bus() -> bool:
    return any(
        (device / "vendor").read_text().startswith(_NVIDIA)
        and (device / "class").read_text().startswith(_DISPLAY_CLASS)
        for device in PCI_DEVICES.glob("*")
    )
