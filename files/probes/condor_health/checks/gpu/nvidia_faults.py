"""What the fields of nvidia-smi's report and its error texts mean."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...common.classad import one_line
from ...common.gpu_names import pci_address
from ...result import Status


class Problem(NamedTuple):
    status: Status
    code: str
    text: str
    # A PCI address, an index, or nothing when all GPUs are affected.
    gpu: str = ""


_RESET = "reset it (nvidia-smi -r) or reboot"
LOST = "is off the bus or does not answer: reboot, and reseat it if this recurs"
_COUNT = r"=[1-9]"
_BAD_BITS = r"(\w*uncorrectable\w*|double_bit/\w+)"

# Gravest first; one GPU gets the first that matches. Each line of a report starts with a newline.
_FIELDS: tuple[tuple[Status, str, str, str], ...] = (
    ("fail", "lost", r"=\[?GPU is lost", LOST),
    ("fail", "bad_memory", r"\nremapped_rows/\w*failure\w*=Yes",
     "failed to remap bad memory: replace it"),
    ("fail", "bad_memory", r"/(sram_threshold_exceeded|unrepairable_memory)=Yes",
     "has memory that cannot be repaired: replace it"),
    ("fail", "uncorrectable_ecc", rf"\necc_errors/volatile/{_BAD_BITS}{_COUNT}",
     f"has uncorrectable memory errors: {_RESET}"),
    ("fail", "repair_pending", r"\n(retired_pages|remapped_rows|ecc_errors)/\w*pending\w*=Yes",
     f"has bad memory that waits to be retired: {_RESET}"),
    ("fail", "needs_reset", r"=\[?GPU requires reset", f"needs a reset: {_RESET}"),
    ("fail", "needs_reset", r"\ngpu_reset_status/\w+=Yes", f"needs a reset: {_RESET}"),
    ("fail", "needs_reset", r"\ngpu_recovery_action=(?!None|N/A|\[|Not S|Requested f|Unknown|$)",
     f"asks for a recovery action: {_RESET}"),
    ("fail", "lost", r"\n(performance_state|product_name|temperature/gpu_(current_)?temp)=Unknown",
     LOST),
    ("fail", "slowdown", r"hw_power_brake_slowdown=Active",
     "is slowed by the power brake: check the power supplies and its cables"),
    ("fail", "slowdown", r"hw_(thermal_)?slowdown=Active",
     "is slowed by its hardware: check its cooling and power"),
    ("warn", "past_ecc", rf"\necc_errors/aggregate/{_BAD_BITS}{_COUNT}",
     "has had uncorrectable memory errors before: watch it"),
    ("warn", "sensor", r"\nfan_speed=(Unknown Error|ERR!)", "cannot read its fan: check the fan"),
)  # fmt: skip

_REMARKS: tuple[tuple[Status, str, str, str], ...] = (
    ("fail", "lost", r"Unable to determine the device handle for|.*GPU is lost", LOST),
    ("fail", "needs_reset", r".*GPU requires reset", f"needs a reset: {_RESET}"),
    ("fail", "driver_mismatch", r"Failed to initialize NVML: Driver/library version mismatch",
     "the loaded NVIDIA driver and its library differ in version: reboot, or reload the driver"),
    ("unknown", "no_permission", r"Failed to initialize NVML: (Insufficient Perm|GPU access block)",
     "nvidia-smi may not open the GPUs: let the probe's user open /dev/nvidia*"),
    ("fail", "no_driver", r"NVIDIA-SMI (has failed|couldn't find)|Failed to initialize NVML",
     "nvidia-smi cannot reach the NVIDIA driver: load it, or rebuild it for this kernel"),
    ("warn", "inforom", r"WARNING: infoROM is corrupted",
     "has a corrupt infoROM, so its error counts may be wrong: tell the vendor"),
    ("warn", "sensor", r"\|.*ERR!", "nvidia-smi shows ERR! for a reading: see nvidia-smi -q -x"),
)  # fmt: skip

CODES = tuple(dict.fromkeys(code for _, code, _, _ in (*_FIELDS, *_REMARKS)))


def problems_of_gpu(address: str, fields: str) -> Iterator[Problem]:
    for status, code, pattern, text in _FIELDS:
        if re.search(pattern, fields):
            yield Problem(status, code, text, address)
    if "=Unknown Error" in fields:
        field = fields.partition("=Unknown Error")[0].rpartition("\n")[2]
        yield Problem("unknown", "sensor", f"gives Unknown Error for {field}", address)
    if "\necc_errors" not in fields and "_reasons/" not in fields:
        text = "reports neither memory errors nor slowdowns, so its health cannot be told"
        yield Problem("unknown", "unreadable", text, address)


def problems_in_remarks(remarks: str) -> Iterator[Problem]:
    for whole_line in remarks.splitlines():
        line = one_line(whole_line.strip(), 200)
        for status, code, pattern, text in _REMARKS:
            if re.match(pattern, line):
                index = re.search(r"handle for (?:GPU|gpu) ?(\d{1,3})\b", line)
                gpu = pci_address(line) or (index[1] if index else "")
                about_one = text.startswith(("is ", "has ", "needs "))
                if about_one and not gpu:
                    yield Problem(status, code, f"a GPU {text}")
                else:
                    yield Problem(status, code, text, gpu if about_one else "")
                break
