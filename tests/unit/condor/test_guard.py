"""What the audit makes of a startd's ads, and what the probe then adds to its own."""

import time
from dataclasses import replace
from types import SimpleNamespace

import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health.check import Check
from condor_health.common.classad import render
from condor_health.common.slots import Slot, source_key
from condor_health.condor import startd
from condor_health.condor.audit import Audit, merged_start, take_audit
from condor_health.condor.config import Macro
from condor_health.policy.guard import guard
from condor_health.policy.holds import Hold, Ledger
from condor_health.policy.in_force import in_force
from condor_health.policy.verdict import Standing, decide
from condor_health.result import fail, warn
from condor_health.service.startd_watch import StartdWatch
from condor_health.system.programs import Completed
from condor_health.system.tools import NodeError

GATE = "ifThenElse(MY.NodeHealthOk, true, undefined)"
GATED = "(true) && MY.NodeHealthGate"
OPEN = decide({}, {}, Ledger(), enforce=True)
FAILING = decide({"disk": Check()}, {"disk": (fail("full", "full"), 0)}, Ledger(), enforce=True)
HELD = decide({}, {}, Ledger(holds=[Hold("admin", "fan", "root", 0)]), enforce=True)


def slot(start=GATED, requirements="START", gate=GATE, **values):
    sources = {"Start": start, "Requirements": requirements, "NodeHealthGate": gate}
    ad = {source_key(name): text for name, text in sources.items()}
    return Slot({"Name": "slot1@n", "SlotID": 1, "SlotTypeID": 1, **ad, **values})


class Startd:
    def __init__(self, configured, live=None, cron=None, **macros):
        cron = {"NODEHEALTH": slot(start="")} if cron is None else cron
        self.snapshot = lambda: startd.Snapshot([live or configured], [configured], cron)
        self._macros = {"NODEHEALTHGATE": GATE, **macros}

    def macros(self, *names):
        known = (name for name in map(str.upper, names) if self._macros.get(name))
        return {name: Macro(name, self._macros[name], "/etc/later, line 7") for name in known}


def starts(audit, verdict, **state):
    """By the Start that the probe sends, read as the startd reads it; None if it sends none."""
    attributes = guard(audit, verdict)
    if "Start" not in attributes:
        return None
    text = render({**attributes, "NodeHealthOk": not verdict.closed, **state})
    value = classad2.parseOne(text, classad2.ParserType.Old).eval("Start")
    assert value is not False or "false" in text.partition("Start = ")[2], "some startds crash"
    return value is True


INTACT = Audit(GATE, GATED)
LOST = Audit(GATE, "true", lost=True)
DRAIN = {"Draining": True, "LastDrainStartTime": 5}


@pytest.mark.parametrize(
    ("audit", "verdict", "state", "wanted"),
    [
        (INTACT, OPEN, {}, None),
        (INTACT, FAILING, {}, False),
        (INTACT, HELD, DRAIN, False),
        (replace(INTACT, fail_open=True), FAILING, {}, None),
        (replace(INTACT, fail_open=True), HELD, {}, False),
        (Audit(), HELD, {}, None),
        (LOST, OPEN, {}, True),
        (LOST, FAILING, {}, False),
        (replace(LOST, fail_open=True), FAILING, {}, False),
        # A drain that began after the audit, one that it could not see, and one that it saw.
        (LOST, OPEN, DRAIN, False),
        (replace(LOST, drain=5), OPEN, DRAIN, None),
        (replace(LOST, drain=5), HELD, DRAIN, False),
        (replace(LOST, drain=5, drain_start="Short"), OPEN, {**DRAIN, "Short": True}, True),
        (replace(LOST, drain=5, drain_start="Short"), OPEN, {**DRAIN, "Short": False}, False),
        (replace(LOST, drain=4, drain_start="true"), OPEN, DRAIN, False),
        (replace(LOST, drain=5, drain_start="Short"), OPEN, {"Short": False}, True),
    ],
)
def test_the_probes_start_allows_only_what_both_it_and_the_site_do(audit, verdict, state, wanted):
    assert starts(audit, verdict, **state) is wanted


def test_only_a_closed_node_overrules_an_old_scripts_flag():
    shared = replace(INTACT, shared_flag=True)
    cases = [(shared, HELD), (shared, OPEN), (INTACT, HELD)]
    assert ["NODE_IS_HEALTHY" in guard(*case) for case in cases] == [True, False, False]


@pytest.mark.parametrize(("on_fail", "reason"), [("warn", "lost gate"), ("close", "busy")])
def test_only_a_check_that_turns_jobs_away_hides_the_audits_warning(on_fail, reason):
    check, gate = Check(), Standing("gate", warn("config", "lost gate"), "warn", 0)
    check.on_fail = on_fail
    results = {"load": (fail("overloaded", "busy"), 0)}
    verdict = decide({"load": check}, results, Ledger(), enforce=True, gate=gate)
    assert verdict.report()["reason"] == reason


def test_a_probe_that_stops_leaves_its_start_behind_only_where_that_keeps_jobs_out():
    lenient = replace(LOST, fail_open=True)
    cases = [(LOST, OPEN), (lenient, FAILING), (lenient, OPEN)]
    assert ["Start" in guard(*case, last=True) for case in cases] == [True, True, False]


def test_a_startd_that_does_not_tell_its_config_is_not_taken_to_have_no_gate(tmp_path, monkeypatch):
    (tmp_path / "address").write_text("<127.0.0.1:1>\n")
    config = SimpleNamespace(look_up=lambda name: {name: Macro(name, f"{tmp_path}/address", "")})
    monkeypatch.setattr(startd, "call", lambda *_, **__: Completed(1, "", "no connection"))
    with pytest.raises(NodeError, match="no connection"):
        startd.Startd(config).macros("NodeHealthGate")


@given(st.lists(st.sampled_from(["1", "2 + 1", "false ? 0 : 7", '"a,b)"']), min_size=1, max_size=9))
def test_each_slot_keeps_its_own_start(policies):
    merged = merged_start(slot(start, SlotID=number) for number, start in enumerate(policies, 1))
    for number, start in enumerate(policies, 1):
        ad = classad2.ClassAd(f"[SlotID = {number}; Merged = {merged}; Own = {start}]")
        assert ad.eval("Merged") == ad.eval("Own")


CLAUSE = "NodeHealthGate && START"
GUARDING = {"NODEHEALTH": slot()}


@pytest.mark.parametrize(
    ("node", "feeding", "lost", "warning", "ungated"),
    [
        (Startd(slot()), True, False, "", ""),
        (Startd(slot()), False, False, "", ""),
        (Startd(slot("true"), START="true"), True, True, "line 7: START removes", ""),
        (Startd(slot("true", CLAUSE), START="true"), True, False, "line 7: START removes", ""),
        (Startd(slot(gate=""), STARTD_ATTRS="x"), True, True, "STARTD_ATTRS drops", ""),
        (Startd(slot(), slot("x", **DRAIN)), True, True, "a drain", ""),
        (Startd(slot(), slot("x", CLAUSE, **DRAIN)), True, False, "", ""),
        (Startd(slot(), slot(requirements="false", **DRAIN)), True, False, "", ""),
        (Startd(slot("true"), cron={}, NODEHEALTHGATE=""), False, True, "START", "no health gate"),
        (Startd(slot("true"), STARTD_CRON_JOBLIST="A"), False, True, "START", "drops NODEHEALTH"),
        (Startd(slot(), NODE_HEALTH_FAIL_OPEN="true"), False, False, "", "drops NODEHEALTH"),
        (Startd(slot(), slot("true"), {"WN": slot("true")}), True, False, "", "WN sets Start"),
        (Startd(slot("true"), cron=GUARDING), True, True, "START", "cannot supply"),
        (Startd(slot("x" * 40_000)), True, True, "START", "cannot supply"),
    ],
)
def test_the_audit_says_what_took_the_gate_out(node, feeding, lost, warning, ungated):
    audit = take_audit(node, Audit(), feeding=feeding)
    assert audit.lost is lost
    for wanted, found in ((warning, " ".join(audit.warning)), (ungated, audit.ungated)):
        assert wanted in found
        assert bool(wanted) is bool(found)


def test_a_drains_start_is_remembered_while_the_probes_own_hides_it():
    seen = take_audit(Startd(slot(), slot("Short", **DRAIN)), Audit(), feeding=True)
    same = Startd(slot(), slot(**DRAIN), GUARDING)
    newer = Startd(slot(), slot(Draining=True, LastDrainStartTime=6), GUARDING)
    assert take_audit(same, seen, feeding=True) == seen
    assert take_audit(newer, seen, feeding=True).drain_start == ""


def test_status_does_not_call_a_node_open_whose_startd_has_stopped_listening():
    report = {**OPEN.report(), "pid": 1, "feeding": False, "ungated": ""}
    shown = in_force(report, [slot(MyCurrentTime=100, NodeHealthBeat=50)])
    assert (shown["closed"], shown["takes_jobs"], shown["status"]) == (True, False, "unknown")
    assert "StartLog" in shown["reason"]


CELL = st.text(st.characters(exclude_characters=startd.END_OF_CELL), max_size=12)


@given(st.lists(st.tuples(st.integers(1, 999), CELL, st.text(' \t\n"&(a)')), max_size=4))
def test_each_row_of_the_startds_answer_is_one_ad(rows):
    ads = [
        {"SlotID": number, "Name": f"@{name}", source_key("Requirements"): source}
        for number, name, source in rows
    ]
    cells = (ad.get(key, "undefined") for ad in ads for key in startd.COLUMNS)
    answer = "".join(f"{cell}{startd.END_OF_CELL}" for cell in cells)
    assert [each.ad for each in startd.parse_ads(answer)] == ads
    with pytest.raises(NodeError, match="cannot read"):
        startd.parse_ads(f"{answer}half{startd.END_OF_CELL}a row")


def test_a_reconfig_or_a_drain_is_noticed_and_a_jobs_log_lines_are_not(tmp_path):
    log, address = tmp_path / "StartLog", tmp_path / "address"
    log.write_text("Processing drain request, long ago\n")
    watch = StartdWatch()
    watch._paths = {"STARTD_LOG": str(log), "STARTD_ADDRESS_FILE": str(address)}

    def noticed(change):
        before = watch.run()
        change()
        return watch.run() != before

    def append(line):
        with log.open("a") as file:
            file.write(f"{time.ctime()} {line}\n")

    assert not noticed(lambda: append("slot1_1: Changing activity: Idle -> Busy"))
    assert noticed(lambda: append("Processing drain request from <127.0.0.1:1>"))
    assert noticed(lambda: append("Processing cancel drain request from <127.0.0.1:1>"))
    assert noticed(lambda: address.write_text("<127.0.0.1:1>"))
    assert noticed(lambda: log.write_text("rotated\n"))
