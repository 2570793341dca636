import json
import shutil
import subprocess

import pytest
from ansible_collections.nodehealth.condor.plugins.module_utils.fstab import (
    Refused,
    find_entry,
    unescape,
    with_errors,
)
from hypothesis import given
from hypothesis import strategies as st


def edit(text, errors, path="/data"):
    return with_errors(text, find_entry(text, path), errors)


blanks = st.text(" \t", max_size=3)
gaps = st.text(" \t", min_size=1, max_size=3)
values = st.sampled_from(["panic", "remount-ro", "continue"])
other_options = st.sampled_from(
    ["defaults", "noatime", "data=writeback", "data_err=abort", "x-errors=1", 'x="a,errors=b"']
)
bystanders = st.lists(
    st.binary(max_size=20).map(lambda raw: raw.decode(errors="surrogateescape"))
    | st.sampled_from(
        [
            "# /dev/old /data ext4 errors=continue 0 2",
            "  #/dev/old /data ext4",
            "/data /bound none bind",
            "/dev/b /data2 ext4 errors=continue 0 2\r",
            "/dev/c /data/deeper\text4",
            "bug",
        ]
    ),
    max_size=4,
)


@st.composite
def fstabs(draw):
    """(everything before the options field, the options, everything after)"""
    target = draw(st.sampled_from(["/data", "/data/", "//data", r"/d\141ta"]))
    before = "".join(line + "\n" for line in draw(bystanders))
    before += draw(blanks) + r"LABEL=a\040b" + draw(gaps) + target + draw(gaps) + "ext4"
    options = draw(st.lists(other_options | values.map("errors={}".format), max_size=4))
    after = ""
    if options:
        before += draw(gaps)
        after = "".join(
            draw(gaps) + word for word in ["0", "2", "# why"][: draw(st.integers(0, 3))]
        )
    after += draw(blanks) + draw(st.sampled_from(["", "\r"]))
    return before, options, after + "".join("\n" + line for line in draw(bystanders))


def joined(fstab):
    before, options, after = fstab
    return before + ",".join(options) + after


def others(options):
    return [option for option in options if not option.startswith("errors=")]


@given(fstabs(), values)
def test_setting_changes_nothing_but_the_errors_option(fstab, errors):
    before, options, after = fstab
    edited = edit(joined(fstab), errors)
    entry = find_entry(edited, "/data")
    assert edited == before + ("" if options else " ") + entry.field + after
    assert others(entry.options) == others(options)
    assert entry.errors == errors


@given(fstabs(), values)
def test_setting_twice_is_setting_once(fstab, errors):
    once = edit(joined(fstab), errors)
    assert edit(once, errors) == once


@given(fstabs(), values)
def test_setting_the_old_value_gives_back_every_byte(fstab, errors):
    text = joined(fstab)
    assert edit(edit(text, errors), find_entry(text, "/data").errors) == text


@given(fstabs())
def test_removing_keeps_the_other_options_and_fields(fstab):
    before, options, after = fstab
    edited = edit(joined(fstab), None)
    if kept := ",".join(others(options)):
        assert edited == before + kept + after
    elif after.split("\n")[0].strip():
        assert edited == before + "defaults" + after
    else:
        assert edited == before.rstrip(" \t") + after


@given(st.lists(st.sampled_from([*' \t\n\r#,"\\0x', "/data", "ext4", "errors="])).map("".join))
def test_any_entry_is_edited_reversibly_or_refused(rest):
    text = "/dev/a /data " + rest
    try:
        entry = find_entry(text, "/data")
    except Refused:
        return
    edited = with_errors(text, entry, "panic")
    assert find_entry(edited, "/data").errors == "panic"
    assert edit(edited, entry.errors) == text


@given(st.text())
def test_octal_escapes_give_back_any_name(name):
    assert unescape("".join(f"\\{byte:03o}" for byte in name.encode())) == name


@pytest.mark.skipif(not shutil.which("findmnt"), reason="no findmnt")
@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("/dev/a /data ext4", "errors=panic"),
        ("/dev/a /data ext4 \r\n", "errors=panic"),
        ("/dev/a\t/data\text4\tnoatime\r\n", "noatime,errors=panic"),
        ("/dev/a /data ext4 errors=continue,nodev 0 2 # why\n", "errors=panic,nodev"),
        ('/dev/a /data ext4 context="a:b:c0,c1" 0\n', 'context="a:b:c0,c1",errors=panic'),
    ],
)
def test_libmount_reads_what_was_meant(tmp_path, line, options):
    file = tmp_path / "fstab"
    file.write_bytes(edit(line, "panic").encode())
    listing = subprocess.check_output(["findmnt", "--fstab", "--tab-file", file, "--json"])
    assert json.loads(listing)["filesystems"] == [
        {"target": "/data", "source": "/dev/a", "fstype": "ext4", "options": options}
    ]
