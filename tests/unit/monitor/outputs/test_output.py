import argparse
import csv
import io
import json
from contextlib import redirect_stdout

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health_pool.commands import _arguments
from condor_health_pool.errors import PoolError
from condor_health_pool.outputs import output
from condor_health_pool.outputs.output import Column

COLUMNS = [Column("user"), Column("jobs")]


def printed(form, rows):
    with redirect_stdout(io.StringIO()) as stream:
        output.emit(form, {"rows": rows}, COLUMNS, rows)
    return stream.getvalue()


def test_a_table_aligns_numbers_to_the_right_and_marks_what_is_absent():
    rows = [{"user": "alice", "jobs": 12}, {"user": "", "jobs": 0}]
    assert printed("table", rows) == "USER   JOBS\nalice    12\n-         0\n"


@given(st.text())
def test_any_text_stays_one_inert_cell(text):
    rows = [{"user": text, "jobs": -1}]
    _, line = printed("table", rows).splitlines()
    assert line.isprintable()
    _, (cell, jobs) = csv.reader(io.StringIO(printed("csv", rows)))
    assert cell.removeprefix("'") == output.printable(text).removeprefix("'")
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
    assert jobs == "-1"
    assert json.loads(printed("json", rows)) == {"version": 1, "rows": rows}


def test_a_formula_is_disarmed_in_csv():
    assert printed("csv", [{"user": "=1+1", "jobs": None}]) == "user,jobs\n'=1+1,\n"


@pytest.mark.parametrize(
    ("seconds", "shown"), [(-3, "0s"), (59.6, "1m00s"), (12000, "3h20m"), (187200, "2d04h")]
)
def test_a_span_shows_its_two_largest_units(seconds, shown):
    assert output.span(seconds) == shown


@pytest.mark.parametrize(("text", "seconds"), [("30", 30), (" 10M ", 600), ("1h30m", 5400)])
def test_durations(text, seconds):
    assert _arguments.duration(text) == seconds


@pytest.mark.parametrize(
    ("text", "address"),
    [("19618", ("127.0.0.1", 19618)), ("[::1]:80", ("::1", 80)), ("cm.lab:9", ("cm.lab", 9))],
)
def test_a_port_alone_listens_on_loopback(text, address):
    assert _arguments.listen_address(text) == address


@pytest.mark.parametrize(
    "parse",
    [_arguments.duration, _arguments.positive, _arguments.host_name, _arguments.listen_address],
)
@given(text=st.text() | st.text("0123456789.:smh[]-@ "))
def test_an_option_is_a_usable_value_or_a_usage_error(parse, text):
    try:
        value = parse(text)
    except argparse.ArgumentTypeError:
        return
    assert value


def test_a_file_is_replaced_whole_and_no_draft_is_left(tmp_path):
    path = tmp_path / "page"
    path.write_text("old")
    with path.open() as reader:
        output.write_file(path, b"new")
        assert reader.read() == "old"
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("page", "new")]


@pytest.mark.parametrize(("name", "cause"), [(".", "not a regular file"), ("a/b", "No such file")])
def test_an_output_that_cannot_be_written_is_named(tmp_path, name, cause):
    with pytest.raises(PoolError, match=f"cannot write {tmp_path}.*{cause}"):
        output.write_file(tmp_path / name, b"")
