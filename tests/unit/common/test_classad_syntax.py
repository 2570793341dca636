"""Our syntax check against HTCondor's own parser, in both directions."""

import re

import classad2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from condor_health.common.classad_syntax import MAX_DEPTH, MAX_LENGTH, check_syntax

# What only we refuse, by its reason: an example, our complaint, and what the text must hold.
DELIBERATE = {
    "a misspelt function would be ERROR on every node": ("sise(A)", "unknown function", ""),
    "a comment could swallow what is put after it": ("A /* why */", "cannot read", r"/[/*]"),
    "a line break would start another attribute": ("A\t+ 1", "control character", ""),
    "long text would swell every ad": ("A" * (MAX_LENGTH + 1), "longer than", ""),
    "deep nesting would exhaust the stack": (
        "{" * (MAX_DEPTH + 2) + "}" * (MAX_DEPTH + 2),
        "nested",
        "",
    ),
    "references() cannot see a quoted name": (
        "'A B'",
        "cannot read the expression from .\\\\?'",
        "",
    ),
    "a leading dot is likely a lost scope": (".A", r"expected a value, found '\.'", ""),
    "';' between arguments is likely a slip": ("max(1; 2)", r"expected '\)', found ';'", r"\w *\("),
    "a doubled ';' is likely a lost attribute": ("[a = 1;; b = 2]", "found ';'", "; *;"),
    "a doubled dot is likely a slip": ("MY..A", r"found '\.'", r"\.\."),
    "a leading zero looks octal, and passes only after '-'": ("-010", r"from .0\d", r"-0\d"),
    "a hexadecimal number passes only after '-'": ("-0x1F", "found '[xX]", "-0[xX]"),
}


def our_complaint(text):
    try:
        check_syntax(text)
    except ValueError as error:
        return str(error)
    return None


def old_parser_takes(text):
    """It ignores what follows an expression. No stray closer can end both kinds of bracket."""
    lines = f"Bare = {text}\nRound = ({text})\nCurly = {{{text}}}\n\n"
    return [len(ad) for ad in classad2.parseAds(lines, classad2.ParserType.Old)] == [3]


def new_parser_takes(text):
    """In the old syntax, a backslash that stands before no quote is a plain character."""
    try:
        classad2.ExprTree(re.sub(r'\\(?!")', r"\\\\", text))
    except classad2.ClassAdException:
        return False
    return True


def is_deliberate(text, complaint):
    return any(
        re.search(words, complaint) and re.search(mark, text)
        for _, words, mark in DELIBERATE.values()
    )


def assert_agreement(text):
    if complaint := our_complaint(text):
        assert not old_parser_takes(text) or is_deliberate(text, complaint), complaint
    else:
        assert old_parser_takes(text)
        assert new_parser_takes(text)


def words(text):
    return st.sampled_from(text.split())


def joined(*parts):
    """Tokens and lists of tokens, as one list."""
    drawn = st.tuples(*(st.just(part) if isinstance(part, str) else part for part in parts))
    return drawn.map(lambda each: [t for p in each for t in ([p] if isinstance(p, str) else p)])


def separated(item, separator):
    return st.lists(item, max_size=3).map(
        lambda items: [token for each in items for token in (separator, *each)][1:]
    )


NAMES = words("A b_2 _c e3 MY TARGET parent size isnt_ True1")
CONSTANTS = words("true FALSE Undefined error")
NUMBERS = words("0 7 120 2.5 .5 00.5 1e3 01E-2 2.5e+3 99999999999999999999")
STRINGS = st.lists(words(r"""a é \" \n \0 \\a ' // ) ; ?:"""), max_size=3).map(
    lambda parts: f'"{"".join(parts)}"'
)
UNARY = words("- + ! ~")
BINARY = words("|| && | ^ & == != =?= =!= is ISNT < <= > >= << >> >>> + - * / %")
FUNCTIONS = words("size ifThenElse STRCAT time")


def compounds(inner):
    bracketed = joined("(", inner, ")")
    return st.one_of(
        bracketed,
        joined(UNARY, inner),
        joined(inner, BINARY, inner),
        joined(inner, "?", inner, ":", inner),
        joined(inner, words("?:") | st.just("? :"), bracketed | NAMES | NUMBERS | st.just("-1")),
        joined(inner, ".", NAMES),
        joined(inner, "[", inner, "]"),
        joined("{", separated(inner, ","), "}"),
        joined("[", separated(joined(NAMES, "=", inner), ";"), "]"),
        joined(FUNCTIONS, "(", separated(inner, ","), ")"),
    )


EXPRESSIONS = st.recursive(joined(NAMES | CONSTANTS | NUMBERS | STRINGS), compounds, max_leaves=6)
TOKENS = st.one_of(
    NAMES | CONSTANTS | NUMBERS | STRINGS | UNARY | BINARY | FUNCTIONS,
    words("( ) [ ] { } , ; ? : ?: = ."),
    words(r"""010 1. 1e 0x1F 2K " ' 'a' \ // /* */ # $ @ é"""),
)
GAPS = st.sampled_from(["", " "])


@st.composite
def mutations(draw):
    tokens = draw(EXPRESSIONS)
    start = draw(st.integers(0, len(tokens)))
    tokens[start : start + draw(st.integers(0, 2))] = draw(st.lists(TOKENS, max_size=2))
    return draw(GAPS).join(tokens)


@given(EXPRESSIONS.map(" ".join))
def test_both_accept_what_the_grammar_gives(text):
    assert our_complaint(text) is None
    assert_agreement(text)


@settings(max_examples=3 * settings().max_examples)
@given(mutations())
def test_both_agree_on_an_expression_with_a_slip(text):
    assert_agreement(text)


@settings(max_examples=3 * settings().max_examples)
@given(st.lists(st.tuples(TOKENS, GAPS).map("".join), max_size=7).map("".join))
def test_both_agree_on_any_row_of_tokens(text):
    assert_agreement(text)


@given(st.text('019.eE+-a"\\ ?:', max_size=7))
def test_both_agree_on_where_a_token_ends(text):
    assert_agreement(text)


@given(
    words("absTime relTime"),
    st.lists(
        words("2030 2030-01-31 T10:00 -05:00 1 30 1d 2h 3m 4s : + - . Z x sec min hours days")
        | GAPS,
        max_size=5,
    ),
)
def test_no_time_that_htcondor_takes_is_refused(function, parts):
    text = f'{function}("{"".join(parts)}")'
    assert not (our_complaint(text) and old_parser_takes(text))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("Mode == 0644", "cannot read the expression from '0644'"),
        ("1.e3", "cannot read"),
        ("1.A", "cannot read"),
        ("MY.Error", "expected a name, found 'Error'"),
        ("[true = 1]", "expected a name"),
        ("A ?: !B", "in parentheses"),
        ("A ?: -B", "in parentheses"),
        ("A ?: - 1", "in parentheses"),
        ('absTime("tomorrow")', "expected a time"),
        ('relTime("5 minutes")', "expected a time"),
    ],
)
def test_what_looks_right_but_htcondor_drops_is_refused(text, complaint):
    assert not old_parser_takes(text)
    assert complaint in our_complaint(text)


@pytest.mark.parametrize(
    "text",
    [
        "A ? : B",
        "A ?: -1",
        "A ?: (!B)",
        "00.5 + 01e1",
        'absTime("2030-01-31T10:00:00+02:00")',
        'relTime("1+02:00:00") + relTime("1h30m")',
        'absTime("2030") < absTime("2030-01-31 UTC")',
        'absTime(strcat("20", "30"))',
    ],
)
def test_what_looks_odd_but_htcondor_takes_is_accepted(text):
    assert our_complaint(text) is None
    assert_agreement(text)


@pytest.mark.parametrize("reason", DELIBERATE)
def test_each_deliberate_refusal_is_of_something_that_htcondor_takes(reason):
    text, complaint, mark = DELIBERATE[reason]
    assert old_parser_takes(text)
    assert re.search(complaint, our_complaint(text))
    assert re.search(mark, text)


@pytest.mark.parametrize("text", ["", "1 2", "1) + (2", "1} + {2", "1, 2", "A;", "A // why"])
def test_the_comparison_takes_only_one_whole_expression(text):
    assert not old_parser_takes(text)
    assert our_complaint(text)
