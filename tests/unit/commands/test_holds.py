import json
import shutil

import pytest

from condor_health.commands._main import main


@pytest.fixture
def command(probe, capsys):
    def run(*arguments):
        main([*arguments, "--json", "--config", str(probe.config)])
        return json.loads(capsys.readouterr().out)

    return run


def reboot(probe):
    shutil.rmtree(probe.folder / "run")


def sources(outcome):
    return [hold["source"] for hold in outcome["holds"]]


def test_a_hold_survives_a_reboot_and_says_who_set_it(probe, command):
    command("hold", "--reason", "new DIMM", "--by", "alice")
    reboot(probe)
    report = command("check")
    assert report["status"] == "fail"
    assert report["reason"].startswith("new DIMM [held by alice since 20")


def test_sources_do_not_clear_each_other(command):
    command("hold", "--reason", "a")
    command("hold", "--reason", "b", "--source", "mdadm")
    command("hold", "--reason", "c", "--source", "smartd")
    assert sources(command("release")) == ["mdadm", "smartd"]
    assert sources(command("release", "--source", "mdadm")) == ["smartd"]
    assert sources(command("release", "--all")) == []


def test_a_repeat_and_a_dry_run_change_nothing(command):
    assert command("hold", "--reason", "a", "--for", "2h")["changed"]
    assert not command("hold", "--reason", "a", "--for", "2h")["changed"]
    assert command("hold", "--reason", "a", "--for", "3h")["changed"]
    assert command("release", "--dry-run")["changed"]
    assert sources(command("check")) == ["admin"]


def test_holds_and_overrides_reach_the_ad_and_expire(probe, command):
    probe.configure({"a": probe.switch("a", "bad")})
    probe.start()
    probe.wait_ad(NodeHealthOk=False)
    command("override", "--for", "1h", "--reason", "wrong limit", "a")
    assert "wrong limit" in probe.wait_ad(NodeHealthOk=True)["NodeHealthOverride"]
    command("override", "--for", "1s", "--reason", "wrong limit", "a")
    probe.wait_ad(NodeHealthOk=False, NodeHealthOverride="")
    probe.set("a", "good")
    command("hold", "--for", "1h", "--reason", "brief", "--action", "evict")
    probe.wait_ad(NodeHealthOk=False, NodeHealthEvict=True)
    command("hold", "--for", "1s", "--reason", "brief", "--action", "evict")
    probe.wait_ad(NodeHealthOk=True, NodeHealthEvict=False, NodeHealthHold="")


def test_the_newer_copy_wins_after_a_reboot(probe, command):
    probe.configure({}, spare_state_dir=str(probe.folder / "spare"))
    command("hold", "--reason", "first")
    stale = (probe.folder / "state/holds.json").read_text()
    command("hold", "--reason", "second")
    (probe.folder / "state/holds.json").write_text(stale)
    reboot(probe)
    assert command("check")["reason"].startswith("second")


@pytest.mark.parametrize("text", ["", "{", "[]", '{"version": 2}', '{"version": 1, "holds": 3}'])
def test_damaged_holds_close_the_node_and_are_kept_on_release(probe, command, text):
    (probe.folder / "state").mkdir()
    (probe.folder / "state/holds.json").write_text(text)
    assert sources(command("check")) == ["damaged-state"]
    command("release")
    reboot(probe)
    assert command("check")["status"] == "ok"
    assert (probe.folder / "state/holds.damaged").read_text() == text


def test_a_hold_works_with_a_broken_check_in_the_config(probe, command):
    probe.configure({"a": {"type": "no_such_type"}})
    assert sources(command("hold", "--reason", "a")) == ["admin"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["hold", "--reason", " "],
        ["hold", "--reason", "a", "--for", "soon"],
        ["hold", "--reason", "a", "--source", "latch"],
        ["hold", "--reason", "a", "--action", "poweroff"],
        ["override", "--reason", "a"],
        ["override", "--reason", "a", "--for", "1h", "no_such_check"],
    ],
)
def test_bad_requests_change_nothing(probe, arguments):
    done = probe.run(*arguments)
    assert (done.returncode, "Traceback" in done.stderr) == (3, False)
    assert not (probe.folder / "state").exists()
