import ctypes
import struct
from types import SimpleNamespace

import pytest

from condor_health.checks.clock import Clock


def tracking(offset="0.000012 seconds slow", leap="Normal", source="C0000201 (192.0.2.1)"):
    return (
        f"Reference ID    : {source}\nSystem time     : {offset} of NTP time\n"
        f"Last offset     : +5.000000 seconds\nLeap status     : {leap}\n"
    )


@pytest.mark.parametrize(
    ("output", "code"),
    [
        (tracking(), "ok"),
        (tracking(leap="Insert second"), "ok"),
        (tracking("0.200000 seconds fast"), "offset"),
        (tracking("0.200000 seconds slow"), "offset"),
        (tracking(leap="Not synchronised"), "unsynchronised"),
        (tracking(source="7F7F0101 ()"), "unsynchronised"),
    ],
)
def test_chrony_is_asked_where_it_runs(install, output, code):
    install("chronyc", {"-n tracking": output})
    assert Clock(max_offset="100ms").run().code == code


@pytest.mark.parametrize(
    ("offset", "status", "code"),
    [(200_000, 0x1, "offset"), (200_000, 0x2001, "ok"), (0, 0x41, "unsynchronised")],
)
def test_kernel_is_asked_where_chronyd_does_not_run(install, monkeypatch, offset, status, code):
    def adjtimex(timex):
        assert not any(timex.raw), "anything else would set the clock"
        struct.pack_into("Illlli", timex, 0, 0, offset, 0, 0, 0, status)
        return 0

    install("chronyc", {"*": "506 Cannot talk to daemon\n"})
    monkeypatch.setattr(ctypes, "CDLL", lambda *_, **__: SimpleNamespace(adjtimex=adjtimex))
    assert Clock(max_offset="100ms").run().code == code


def test_real_kernel_gives_a_reading(install):
    install("chronyc", {})
    assert Clock().run().code in ("ok", "unsynchronised")


def test_turns_itself_on_as_a_warning_outside_containers(install, monkeypatch):
    install("chronyd", {})
    monkeypatch.setattr("condor_health.checks.clock.in_container", lambda: False)
    assert Clock.detect() == {"clock": {"on_fail": "warn"}}
    monkeypatch.setattr("condor_health.checks.clock.in_container", lambda: True)
    assert Clock.detect() == {}
