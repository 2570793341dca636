"""Our ClassAd text, read back by HTCondor's own library."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from condor_health.common.classad import MAX_TEXT, Expression, literal, one_line, render
from lab.ads import parse_ads

hostile = st.text(st.sampled_from('"\\\n\r\0\ud800 ;=]}$(a-') | st.characters(), max_size=40)


@given(hostile)
@example("ends in \\")
@example('a\\"b')
@example('"\nStart = true\n')
def test_text_stays_text_alone_and_in_a_record(text):
    (ad,) = parse_ads(render({"A": text, "B": [{"Message": text, "Next": 1}], "C": 2}))
    expected = one_line(text) + (" " if text.endswith("\\") else "")
    assert ad == {"A": expected, "B": [{"Message": expected, "Next": 1}], "C": 2}


@given(
    st.booleans() | st.integers(-(2**62), 2**62) | st.floats(-1e300, 1e300, allow_subnormal=False)
)
def test_numbers_and_booleans_keep_their_value(value):
    assert parse_ads(render({"A": value}))[0]["A"] == value


def test_values_that_classads_lack_do_not_break_the_line():
    assert literal(float("nan")) == "undefined"
    assert literal(2**80) == str(2**63 - 1)
    assert len(one_line("x" * 10**6)) == MAX_TEXT


@pytest.mark.parametrize(
    "text",
    [
        "TotalLoadAvg > TotalCpus * 1.20",
        'TARGET.Owner =?= "a\\"b" && MY.X isnt undefined',
        'regexp("^a\\.b", Machine) ? -1 : {1, 2.5e3}[0]',
        "(A ?: 3) >= [x = 1; y = 2;].x",
        '!stringListMember("cms", TARGET.VO ?: "")',
    ],
)
def test_real_expressions_are_accepted(text):
    assert Expression(text).text == text


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "expected a value"),
        ("A >", "expected a value"),
        ("A = 1", "compare with '=='"),
        ("true) || (true", "expected an operator"),
        ("(A", "expected '\\)'"),
        ('A == "open', "cannot read"),
        ('A == "open\\"', "cannot read"),
        ("A // comment", "cannot read"),
        ("A\nStart = true", "line break"),
        ("$(START)", "cannot read"),
        ("regxp(A, B)", "nearest valid one is 'regexp'"),
        ("(" * 500 + "1" + ")" * 500, "nested"),
        ("1+" * 10**6, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_expressions_are_refused_with_the_cause(text, complaint):
    with pytest.raises(ValueError, match=complaint):
        Expression(text)
