"""Checks a ClassAd expression's syntax without HTCondor, which drops a bad one silently."""

from __future__ import annotations

import re

from .spelling import nearest

MAX_LENGTH = 16_000
MAX_DEPTH = 50
KEYWORDS = frozenset(
    {"true", "false", "undefined", "error", "is", "isnt", "parent", "my", "target"}
)

# A misspelt function parses, and then evaluates to ERROR on every node.
_FUNCTIONS = re.findall(
    r"\w+",
    """absTime allCompare anyCompare avg bool ceil ceiling countMatches currentTime
    dayTime debug envV1ToV2 eval evalInEachContext floor formatTime getDayOfMonth getDayOfWeek
    getDayOfYear getDays getHours getMinutes getMonth getSeconds getYear identicalMember ifThenElse
    int interval isAbstime isBoolean isClassAd isError isInteger isList isReal isReltime isString
    isUndefined join listToArgs argsToList max member mergeEnvironment min pow quantize random real
    regexp regexpMember regexps relTime replace replaceAll round size split splitSlotName splitTime
    splitUserName strcat strcmp stricmp string stringListAvg stringListIMember stringListMax
    stringListMember stringListMin stringListSize stringListSum stringList_regexpMember
    stringListsIntersect stringListSubsetMatch stringListISubsetMatch substr sum time
    timeZoneOffset toLower toUpper unparse unresolved userHome userMap versioncmp versionEQ
    versionGE versionGT versionLE versionLT version_in_range log splitSinful""",
)
_KNOWN_FUNCTIONS = frozenset(map(str.lower, _FUNCTIONS))
_BINARY = frozenset(
    {"||", "&&", "|", "^", "&", "==", "!=", "=?=", "=!=", "is", "isnt", "<", "<=", ">", ">="}
    | {"<<", ">>", ">>>", "+", "-", "*", "/", "%", "?:"}
)
_TOKEN = re.compile(
    r"""\ *(
        "(?:\\"|\\(?!")|[^"\\])*"
      | (?:\d+\.\d+|\.\d+|\d+)(?:[eE][-+]?\d+)?
      | [A-Za-z_]\w*
      | =\?= | =!= | >>> | \|\| | && | [=!<>]= | << | >> | \?:
      | /(?![/*]) | [-+*%<>!~&|^?:.,;=(){}\[\]]
    )""",
    re.VERBOSE | re.ASCII,
)
_END = ""
# Names that HTCondor resolves itself, in no ad.
_BUILT_IN = KEYWORDS | {"other", "self", "root", "toplevel", "currenttime"}
# Bare names in their arguments belong to the ads of a list, such as a slot's GPUs.
_CHANGE_SCOPE = frozenset({"countmatches", "evalineachcontext"})


def check_syntax(text: str) -> None:
    """Raises ValueError, naming the place, unless text is one whole expression on one line."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"the expression is longer than {MAX_LENGTH} characters")
    if not text.isprintable():
        raise ValueError("the expression holds a line break or a control character")
    parser = _Parser(_tokens(text.rstrip()))
    parser.expression(0)
    parser.expect(_END)


def references(text: str) -> tuple[set[str], set[str]]:
    """The attributes that a valid expression reads from TARGET, and those with no scope."""
    tokens = _tokens(text.rstrip())
    padded = [_END, *tokens, _END, _END, _END]
    of_target, bare, in_records = set(), set(), set()
    for before, token, after, name, closer in zip(*(padded[start:] for start in range(5))):
        if before == "." or after == "(" or not token.isidentifier():
            continue
        if after == "=":
            in_records.add(token.lower())
        elif token.lower() not in ("target", "other"):
            bare.add(token)
        elif after == ".":
            of_target.add(name)
        elif (after, name[:1], closer) == ("[", '"', "]"):
            of_target.add(name[1:-1])
    if not _CHANGE_SCOPE.isdisjoint(map(str.lower, tokens)):
        return of_target, set()
    return of_target, {name for name in bare if name.lower() not in _BUILT_IN | in_records}


def _tokens(text: str) -> list[str]:
    tokens, position = [], 0
    while position < len(text):
        match = _TOKEN.match(text, position)
        if not match:
            raise ValueError(f"cannot read the expression from {text[position:].strip()[:30]!r}")
        tokens.append(match[1])
        position = match.end()
    return tokens


class _Parser:
    """Precedence does not change what is valid, so all binary operators are alike here."""

    def __init__(self, tokens: list[str]) -> None:
        self._pending = [_END, *reversed(tokens)]

    def expression(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise ValueError(f"the expression is nested more than {MAX_DEPTH} deep")
        self._operand(depth + 1)
        while self._accept(*_BINARY):
            self._operand(depth + 1)
        if self._accept("?"):
            self.expression(depth + 1)
            self.expect(":")
            self.expression(depth + 1)

    def expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(repr(token) if token else "an operator")

    def _operand(self, depth: int) -> None:
        while self._accept("-", "+", "!", "~"):
            pass
        self._primary(depth)
        while opener := self._accept(".", "["):
            if opener == ".":
                self._name()
            else:
                self.expression(depth)
                self.expect("]")

    def _primary(self, depth: int) -> None:
        if self._accept("("):
            self.expression(depth)
            self.expect(")")
        elif self._accept("{"):
            self._items("}", depth)
        elif self._accept("["):
            self._record(depth)
        elif re.match(r'"|\.?\d', self._pending[-1]):
            self._pending.pop()
        else:
            name = self._name()
            if self._accept("("):
                if name.lower() not in _KNOWN_FUNCTIONS:
                    raise ValueError(f"unknown function {name!r}{nearest(name, _FUNCTIONS)}")
                self._items(")", depth)

    def _items(self, closer: str, depth: int) -> None:
        if self._accept(closer):
            return
        self.expression(depth)
        while self._accept(","):
            self.expression(depth)
        self.expect(closer)

    def _record(self, depth: int) -> None:
        while not self._accept("]"):
            self._name()
            self.expect("=")
            self.expression(depth)
            if self._pending[-1] != "]":
                self.expect(";")

    def _name(self) -> str:
        if not self._pending[-1].isidentifier() or self._pending[-1].lower() in _BINARY:
            raise self._unexpected("a value")
        return self._pending.pop()

    def _accept(self, *tokens: str) -> str | None:
        if self._pending[-1].lower() not in tokens:
            return None
        return self._pending.pop() or "end"

    def _unexpected(self, wanted: str) -> ValueError:
        found = self._pending[-1]
        hint = "; compare with '=='" if found == "=" else ""
        return ValueError(f"expected {wanted}, found {repr(found) if found else 'the end'}{hint}")
