"""Every judge, on real outputs and on input that is not its tool's."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health.checks import check_type
from nvidia_reports import report
from samples import samples

KINDS = {
    "raid": ["mdstat"],
    "kernel_log": ["kernel"],
    "smart": ["smartctl"],
    "gpu": ["nvidia-xml", "nvidia-text"],
    "sensors": ["ipmi-sensors"],
}
HEALTHY = {
    "raid": "Personalities : [raid1]\nmd0 : active raid1 sda1[0] sdb1[1]\n"
    "      1024 blocks super 1.2 [2/2] [UU]\n\nunused devices: <none>\n",
    "kernel_log": "[    0.000000] Linux version 6.1.0\n",
    "smart": '{\n  "device": {"name": "/dev/sda"},\n  "smart_status": {"passed": true}\n}\n',
    "gpu": report({}, {}),
    "sensors": "Inlet | 04h | ok | 7.1 | 22 degrees C\nFan1 | 30h | ok | 7.1 | 6000 RPM\n",
    "event_log": "1 | 01/02/2020 | 03:04:05 | OS Boot | C: boot completed | Asserted\n",
    "clock": "System time : 0.000012 seconds slow of NTP time\nLeap status : Normal\n",
    "cvmfs": "Probing /cvmfs/a.example.org... OK\nProbing /cvmfs/b.example.org... OK\n",
}
# A cut is plain to see until this text has been read to its end.
LAST_WORDS = {
    "raid": "unused devices",
    "smart": "}\n}",
    "gpu": "</nvidia_smi_log>",
    "event_log": "Asserted",
    "clock": "Normal",
}
FOREIGN = [
    "",
    " \n\n",
    "\0" * 100,
    "bash: line 1: tool: command not found\n",
    "<html><body>502 Bad Gateway</body></html>",
    '{"error": "nope"}',
    "[1, 2, 3]",
    "name | size | owner\n-----|------|------\n",
    "Mar  3 02:14:09 node01 sshd[12]: error: I/O error, dev sda, sector 1\n",
]


def explain(name, text):
    return check_type(name)().explain(text)


def real_outputs():
    for name, kinds in KINDS.items():
        for sample in samples(*kinds):
            yield pytest.param(name, *sample.values, marks=sample.marks, id=sample.id)


@pytest.mark.parametrize(("name", "path", "expected"), list(real_outputs()))
def test_real_output_gets_its_verdict_from_its_own_judge_only(name, path, expected):
    text = path.read_text()
    assert explain(name, text).status == expected
    assert explain(name, "\n" + text.replace("\n", "  \r\n") + "\n").status == expected
    assert {explain(other, text).status for other in HEALTHY if other != name} == {"unknown"}


@pytest.mark.parametrize("name", HEALTHY)
def test_empty_and_foreign_text_is_unknown_with_a_cause(name):
    assert explain(name, HEALTHY[name]).status == "ok"
    for text in [*FOREIGN, *(text for other, text in HEALTHY.items() if other != name)]:
        result = explain(name, text)
        assert result.status == "unknown", text
        assert result.message


@pytest.mark.parametrize("name", LAST_WORDS)
def test_output_cut_at_any_point_is_unknown(name):
    text = HEALTHY[name]
    end = text.rindex(LAST_WORDS[name]) + len(LAST_WORDS[name])
    assert {explain(name, text[:cut]).status for cut in range(end)} == {"unknown"}


@pytest.mark.parametrize(
    ("name", "tail"),
    [
        ("sensors", "Fan2"),
        ("sensors", "Fan2 | 31h | ok"),
        ("sensors", "Fan2 | 31h | ok | 7."),
        ("event_log", "2 | 01/02/2020 | 03:04:05 | Memory | Uncorr"),
        ("cvmfs", "Probing /cvmfs/c.exam"),
        ("cvmfs", "Probing /cvmfs/c.example.org... "),
    ],
)
def test_half_a_last_row_is_unknown(name, tail):
    assert explain(name, HEALTHY[name] + tail).status == "unknown"


@pytest.mark.parametrize("name", HEALTHY)
@given(st.data())
def test_damaged_output_never_raises(name, data):
    text = HEALTHY[name]
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, start + 20))
    noise = data.draw(st.text(max_size=20) | st.text('0123456789[]{}<>/|:,"\n -', max_size=20))
    assert explain(name, text[:start] + noise + text[end:]).message
