import subprocess
from contextlib import suppress
from fnmatch import fnmatchcase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from condor_health.common.matching import MatchString, unmet
from condor_health.values import host_mask


@pytest.mark.parametrize(
    ("mask", "matching", "others"),
    [
        ("*", "n1 n1.example.org", ""),
        ("n*.viz", "n1.viz n.viz", "n1.viz2 xn1.viz N1.viz"),
        (" n?[!3] ", "n12", "n13 n1"),
        ("n[^3][[:digit:]]", "n12", "n32 n1x"),
        ("!io*", "n1", "io1"),
        ("/^s(has|sky|gpu|mem)/", "shas0101 smem1.rc", "login1 xshas"),
        (r"!/\.(gpu|htc)/", "n1.cpu n1gpu", "n1.gpu"),
        (r"/^n[[:digit:]]{2}\d$/", "n123", "n12 nab3"),
        ("{n00[00-99].phys,n000[0-4].bio}", "n0030.phys n0001.bio", "n0100.phys n0005.bio n0030"),
        ("!{n03,n05,n0[7-9]}", "n04 n10", "n03 n08"),
        ("{n[8-11], login}", "n8 n11 login", "n08 n7 n12"),
        ("{n[08-11]}", "n08 n10", "n8 n010"),
    ],
)
def test_mask_selects_hosts(mask, matching, others):
    hosts = [*matching.split(), *others.split()]
    assert list(filter(host_mask(mask).matches, hosts)) == matching.split()


@pytest.mark.parametrize(
    "mask", ["", "/n(/", "/^n", "{n[1-3}", "{n00[10-21,23]}", "a,b", "n[01-20]", {"n1": None}]
)
def test_mask_that_could_match_nothing_is_refused(mask):
    with pytest.raises(ValueError, match=r"glob|pattern|quotes"):
        host_mask(mask)


def test_globs_and_regexes_agree_with_bash():
    patterns = ["[]a]", "[!]a]", "[a", r"\*", "*a*b", "[a-c]*", "[[:space:]]", "/[]a]/", "/[^]a]/"]
    patterns += ["/[[:punct:]]/", r"/\<b/", "/[[]/", "/^(a|b)+$/", "[]", "[!]"]
    subjects = ["", "a", "]", "[", "[a", "*", "ab", "a b", "bab", " ", "[]", "[!]"]
    script = """p=$1; shift; for s; do
        if [[ $p == /*/ ]]; then r=${p:1:-1}; [[ $s =~ $r ]]; else [[ $s == $p ]]; fi; echo $?
    done"""
    for pattern in patterns:
        statuses = subprocess.check_output(["bash", "-c", script, "-", pattern, *subjects]).split()
        expected = [subject for subject, status in zip(subjects, statuses) if status == b"0"]
        assert list(filter(MatchString(pattern).matches, subjects)) == expected, pattern


@given(st.text("ab*?", max_size=8), st.text("ab", max_size=8))
def test_plain_globs_agree_with_fnmatch(pattern, subject):
    assert MatchString(pattern).matches(subject) == fnmatchcase(subject, pattern)


@given(st.text(r"an01-[]{}/!^*,:\()", max_size=12), st.text(max_size=6))
def test_any_pattern_is_refused_or_the_opposite_of_its_negation(pattern, subject):
    with suppress(ValueError):
        plain = pattern.lstrip("!")
        assert MatchString(plain).matches(subject) != MatchString(f"!{plain}").matches(subject)


def test_negated_pattern_means_no_line():
    assert unmet(map(MatchString, ["a*", "!c"]), "ab\r\n  b\n") == ""
    assert unmet([MatchString("!b")], "ab\n  b\n") == "has a line that matches b"
    assert unmet([MatchString("/c/")], "ab\n") == "has no line that matches /c/"
