"""What can be told about a shell command without running it."""

from __future__ import annotations

import re
import shlex

_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\."""
_LITERAL_WORD = re.compile(r"""(?:[^\s'"\\$`;&|<>(){}~]|'[^']*'|"[^"$`\\]*"|\\.)+""")
_TOKEN = re.compile(rf"""#.*|[<>]&|&>|[;&|()]+|(?:{_QUOTED}|\$\([^()]*\)|[^\s;&|()<>])+|\S""")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\[[^\]]*\])?\+?=")
_DECLARERS = ("export", "declare", "typeset", "readonly", "unset")
_OPENERS = ("if", "then", "else", "elif", "do", "while", "until", "!", "{", "time")


def literal_words(command: str) -> list[str] | None:
    """The words of a simple command; None if they depend on the shell, as `$X` and `a; b` do."""
    words = _tokens(command)
    if all(map(_LITERAL_WORD.fullmatch, words)):
        return [shlex.split(word)[0] for word in words]
    return None


def variables_set(command: str) -> list[str]:
    """The names that a command sets, if that is all that it does."""
    words = _tokens(re.sub(r"=\([^()]*\)|\$\(\([^()]*\)\)", "=", command))
    if words and words[0] in _DECLARERS and not any(word[0] in ";&|" for word in words):
        return [re.split(r"[+=\[]", word)[0] for word in words[1:] if not word.startswith("-")]
    matches = [_ASSIGNMENT.match(word) for word in words]
    return [match[1] for match in matches if match] if all(matches) else []


def defines_names(command: str) -> bool:
    """Whether later lines may owe a function or their PATH to this one."""
    definition = re.match(r"(?:source|\.|function) |[\w-]+ ?\(\)", command)
    sourcing = re.match(r"(?:\[|test )[^;&|]*&& ?(?:source|\.) [^;&|]*$", command)
    return bool(definition or sourcing or variables_set(command))


def required_commands(command: str) -> list[str]:
    """The line's first command, and any check_* function that it goes on to call."""
    if defines_names(command):
        return []
    names, at_start, first = [], True, True
    for token in _tokens(command):
        if token[0] in ";&|()":
            at_start, first = True, False
        elif at_start and token not in _OPENERS and not _ASSIGNMENT.match(token):
            if re.fullmatch(r"[\w./-]+", token) and (first or token.startswith("check_")):
                names.append(token)
            at_start = first = False
    return names


def _tokens(command: str) -> list[str]:
    return [token for token in _TOKEN.findall(command) if not token.startswith("#")]
