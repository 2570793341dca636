"""A restart or an upgrade carries each check's result over."""

import json

import pytest

from condor_health.checks import check_type, type_name, type_names
from condor_health.state import resume

# As release 0.1.1 wrote it.
VERSION_1 = {
    "version": 1,
    "checks": {
        "busy": {
            "type": "condor_health.checks.load",
            "options": {"factor": 2},
            "result": {
                **{"status": "fail", "code": "overloaded", "message": "the load is 9"},
                **{"attributes": {}, "nature": "pressure", "jobs": None, "gpus": []},
                **{"recheck": False, "steps": []},
            },
            "since": 1700000000.0,
            "memory": {"seen": 3},
        }
    },
}


def test_what_release_0_1_1_saved_is_resumed_and_saved_by_the_types_name(tmp_path):
    (tmp_path / resume.FILE_NAME).write_text(json.dumps(VERSION_1))
    for _ in range(2):
        checks = {"busy": check_type("load")(factor=2)}
        debouncers = resume.restore(tmp_path, checks)
        assert (debouncers["busy"].settled.code, debouncers["busy"].since) == ("overloaded", 17e8)
        assert checks["busy"].memory == {"seen": 3}
        resume.save(tmp_path, checks, debouncers)
    saved = json.loads((tmp_path / resume.FILE_NAME).read_text())
    assert (saved["version"], saved["checks"]["busy"]["type"]) == (2, "load")


def test_a_check_that_changed_its_type_starts_afresh(tmp_path):
    (tmp_path / resume.FILE_NAME).write_text(json.dumps(VERSION_1))
    checks = {"busy": check_type("raid")()}
    assert resume.restore(tmp_path, checks)["busy"].settled.code == "starting"
    assert checks["busy"].memory == {}


@pytest.mark.parametrize("name", type_names())
def test_every_check_knows_the_name_of_its_type(name):
    assert type_name(object.__new__(check_type(name))) == name
