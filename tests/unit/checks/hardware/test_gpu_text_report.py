"""`nvidia-smi -q` without `-x`, which is what people save and give to `explain`."""

import pytest

from condor_health.checks.gpu import Gpu
from nvidia_reports import ADDRESSES, UUIDS

SECTION = """\
GPU {address}
    Product Name : Acme Z1
    GPU UUID : {uuid}
    GPU Reset Status
        Reset Required : {reset}
    Clocks Event Reasons
        HW Slowdown : Not Active
            HW Power Brake Slowdown : {brake}
        SW Thermal Slowdown : Active
    ECC Errors
        Volatile
            DRAM Correctable : 31
            DRAM Uncorrectable : {recent}
        Aggregate
            DRAM Uncorrectable : {lifetime}
    Remapped Rows
        Pending : {pending}
    Processes
        Process ID : 4242
            Name : {job}

"""
SOUND = {
    "reset": "No",
    "brake": "Not Active",
    "recent": 0,
    "lifetime": 0,
    "pending": "No",
    "job": "solver",
}
HEADING = "\n====NVSMI LOG====\n\nAttached GPUs : 2\n"


def report(**of_second_gpu):
    return HEADING + "".join(
        SECTION.format(address=address, uuid=uuid, **{**SOUND, **changes})
        for address, uuid, changes in zip(ADDRESSES, UUIDS, ({}, of_second_gpu))
    )


def test_sound_gpus_are_counted():
    result = Gpu().explain(report())
    assert (result.status, result.message) == ("ok", "GPUs in order: 2")


@pytest.mark.parametrize(
    "pasted",
    [str, lambda text: text.replace("\n", "  \r\n"), lambda text: text.replace("    ", "\t")],
    ids=["as printed", "from Windows", "with tabs"],
)
@pytest.mark.parametrize(
    ("changes", "status", "code"),
    [
        ({"recent": 2}, "fail", "uncorrectable_ecc"),
        ({"lifetime": 2}, "warn", "past_ecc"),
        ({"pending": "Yes"}, "fail", "repair_pending"),
        ({"reset": "Yes"}, "fail", "needs_reset"),
        ({"brake": "Active"}, "fail", "slowdown"),
    ],
)
def test_a_field_is_known_by_the_headings_above_it(changes, status, code, pasted):
    result = Gpu().explain(pasted(report(**changes)))
    assert (result.status, result.code) == (status, code)
    assert result.message.startswith("GPU 0000:41:00 (GPU-b1223334) ")


@pytest.mark.parametrize("name", ["GPU is lost", "Unknown Error", "<nvidia_smi_log>"])
def test_a_job_cannot_spoil_the_report_with_its_name(name):
    assert Gpu().explain(report(job=name)).status == "ok"


def test_an_error_between_the_gpus_is_heard():
    error = "Unable to determine the device handle for GPU 0000:42:00.0: Unknown Error\n"
    result = Gpu().explain(report().replace(f"GPU {ADDRESSES[1]}", f"{error}GPU {ADDRESSES[1]}"))
    assert (result.code, result.gpus) == ("lost", ("0000:42:00",))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEADING, "cut off"),
        (report().rpartition("    Processes")[0], "cut off"),
        (f"{HEADING}GPU {ADDRESSES[0]}\n    Fan Speed : 31 %\n", "its health cannot be told"),
    ],
    ids=["no GPU", "no end", "one section"],
)
def test_part_of_a_report_is_not_called_healthy(text, words):
    result = Gpu().explain(text)
    assert (result.status, result.code) == ("unknown", "unreadable")
    assert words in result.message
