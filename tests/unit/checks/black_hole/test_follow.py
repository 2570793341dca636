import os
import tempfile
from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from condor_health.checks.black_hole.follow import Cursor, Follower
from startd_history import record

NOW = 1_800_000_000


def bodies(*records):
    return [each.partition("***")[0].encode() for each in records]


@given(st.lists(st.sampled_from(["write", "half", "rotate", "read", "restart"]), max_size=30))
def test_rotations_half_records_and_restarts_give_each_record_once(actions):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "startd_history")
        follower, written, rest = Follower(str(path), Cursor()), [], ""
        read = list(follower.new_records())
        for step, action in enumerate([*actions, "write", "read"]):
            if action == "read":
                read += follower.new_records()
            elif action == "restart":
                follower = Follower(str(path), replace(follower.cursor))
            elif action == "rotate" and path.exists() and not rest:
                path.rename(f"{path}.20270115T0800{step:02}")
            elif action != "rotate":
                written.append(record(NOW + step))
                cut = -9 if action == "half" else len(written[-1])
                with path.open("a") as file:
                    file.write(rest + written[-1][:cut])
                rest = written[-1][cut:]
        assert read == bodies(*written)


def test_rotations_from_before_the_first_start_are_left_alone(tmp_path):
    path, old, new = tmp_path / "history", record(NOW), record(NOW + 1)
    (tmp_path / "history.20270115T080000").write_text(old)
    path.write_text(new)
    assert list(Follower(str(path), Cursor()).new_records()) == bodies(new)


def test_file_rewritten_in_place_is_read_from_its_start(tmp_path):
    path, later = tmp_path / "history", [record(NOW + 1), record(NOW + 2)]
    path.write_text(record(NOW))
    follower = Follower(str(path), Cursor())
    assert len(list(follower.new_records())) == 1
    path.write_text("".join(later))
    assert list(follower.new_records()) == bodies(*later)


def test_following_resumes_after_megabytes_of_zeros(tmp_path):
    path, last = tmp_path / "history", record(NOW)
    path.touch()
    os.truncate(path, 9 << 20)
    with path.open("a") as file:
        file.write(f"\n*** torn\n{last}")
    assert list(Follower(str(path), Cursor()).new_records())[-1:] == bodies(last)
