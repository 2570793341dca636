"""What can be told about a shell command without running it."""

from __future__ import annotations

import re
import shlex
from itertools import takewhile

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
_LITERAL_WORD = re.compile(r"""(?:[^\s'"\\$`;&|<>(){}~]|'[^']*'|"[^"$`\\]*"|\\.)+""")
_TOKEN = re.compile(rf"""#.*|[<>]&|&>|[;&|()]+|(?:{_QUOTED}|\$\([^()]*\)|[^\s;&|()<>])+|\S""")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\[[^\]]*\])?\+?=")
# An array's members and arithmetic, whose brackets start no command.
_BRACKETED = re.compile(r"=\([^()]*\)|\$\(\([^()]*\)\)")
# Nor does the inside of [[ ]], or a pattern of `case`.
_PATTERNS = re.compile(r"(?<=\[\[) .*? \]\]|(?<=;;) ?[^ ()]+\)")
_DECLARERS = ("export", "declare", "typeset", "readonly", "unset")
_OPENERS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{", "time")
_CLOSERS = ("fi", "}")
_TESTS = ("[", "[[", "test")
_SOURCERS = (".", "source")
_SHELLS = ("sh", "bash", "/bin/sh", "/bin/bash")
_FUNCTION = re.compile(r"function |[\w-]+ ?\(\)")


def literal_words(command: str) -> list[str] | None:
    """The words of a simple command; None if they depend on the shell, as `$X` and `a; b` do."""
    words = _tokens(command)
    if all(map(_LITERAL_WORD.fullmatch, words)):
        return [shlex.split(word)[0] for word in words]
    return None


def variables_set(command: str) -> list[str]:
    """The names that a command sets, if that is all that it does."""
    words = _tokens(_BRACKETED.sub("=", command))
    if words and words[0] in _DECLARERS and not any(word[0] in ";&|" for word in words):
        return [re.split(r"[+=\[]", word)[0] for word in words[1:] if not word.startswith("-")]
    matches = [_ASSIGNMENT.match(word) for word in words]
    return [match[1] for match in matches if match] if all(matches) else []


def may_end_run(command: str) -> bool:
    """Whether the line can end the whole run as healthy."""
    return any(
        (name in ("exit", "return", "nhcmain_finish") and arguments in ([], ["0"]))
        or (name == "exec" and not {"<", ">"} & set(arguments))
        for name, *arguments in _simple_commands(command)
    )


def defines_names(command: str) -> bool:
    """Whether later lines may owe a function or their PATH to this one."""
    starts_so = _FUNCTION.match(command) or re.match(r"(?:source|\.|module) ", command)
    sourcing = re.match(r"(?:\[|test )[^;&|]*&& ?(?:source|\.) [^;&|]*$", command)
    names = set(_names(command)) - {*_TESTS, *_CLOSERS}
    only_defines = (
        (names or "PATH=" in command)
        and names <= {*_SOURCERS, *_DECLARERS}
        and not re.search(r"\$\(|`", command)
    )
    return bool(starts_so or sourcing or only_defines or variables_set(command))


def required_commands(command: str, *, at_rollout: bool) -> list[str]:
    """The line's first command, and any check_* function that it goes on to call."""
    names = _names(command)
    if _FUNCTION.match(command) or variables_set(command) or set(names) & set(_SOURCERS):
        return []
    needed = [name for name in names if name.startswith("check_")]
    if "PATH=" not in command:
        needed += _names(" ".join(takewhile(lambda token: not _separates(token), _tokens(command))))
        needed += _after_guards(command) if at_rollout else []
    return [name for name in dict.fromkeys(needed) if re.fullmatch(r"[\w./-]+", name)]


def files_run(command: str) -> list[str]:
    """The absolute paths, spelt out, that a line sources or runs."""
    paths = []
    for name, *arguments in _simple_commands(command):
        word = arguments[0] if arguments and name in (*_SOURCERS, *_SHELLS) else name
        paths += [each for each in literal_words(word) or () if each.startswith("/")]
    return paths


def _after_guards(command: str) -> list[str]:
    """The `x` of `test ... && x`, a line that cannot pass without it. In others it is optional."""
    if any(token != "&&" for token in _tokens(command) if _separates(token)):
        return []
    rest = [name for name in _names(command) if name not in _TESTS and "check_" not in name]
    # A path that a test names is the node's to lose, and that is a fault, not a typing error.
    return [name for name in rest[:1] if "/" not in name]


def _names(command: str) -> list[str]:
    return [name for name, *_ in _simple_commands(command)]


def _simple_commands(command: str) -> list[list[str]]:
    """Each command's words, from its name on."""
    commands: list[list[str]] = [[]]
    for token in _tokens(_PATTERNS.sub(" ", _BRACKETED.sub("=", command))):
        if _separates(token):
            commands.append([])
        elif commands[-1] or not (token in _OPENERS or _ASSIGNMENT.match(token)):
            commands[-1].append(token)
    return [words for words in commands if words]


def _separates(token: str) -> bool:
    return token[0] in ";&|()" and token != "&>"


def _tokens(command: str) -> list[str]:
    return [token for token in _TOKEN.findall(command) if not token.startswith("#")]
