from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from condor_health.policy.holds import Hold, Ledger
from condor_health.state.holds_file import dumps, loads


@given(st.text(), st.none() | st.floats(1, 4e9))
def test_a_stored_hold_comes_back_whole(reason, until):
    ledger = Ledger(1, [Hold("admin", reason, "root", 5.0, until)])
    assert loads(dumps(ledger)) == ledger


def test_version_1_of_the_stored_format_opens():
    ledger = loads(Path(__file__).with_name("holds-v1.json").read_text())
    assert [(hold.source, hold.action, hold.check) for hold in ledger.holds] == [
        ("mdadm", "shutdown", None),
        ("latch", "close", "execute"),
    ]
    assert (ledger.overrides[0].checks, ledger.faults) == (["radar"], {"execute": [1798200000]})
