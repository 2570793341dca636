"""Sorts the lines of an nhc.conf into native checks and lines that stay. Executes nothing."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from itertools import count

from ..checks import check_type
from ..checks.nhc.conf import Line, read_conf
from ..checks.nhc.shell import literal_words, may_end_run, variables_set
from ..common.classad import name_part
from ..config.file import MAX_CHECKS
from ..options import ConfigError
from ..values import host_mask
from .translations import TRANSLATORS
from .translations.arguments import Call, Native, NoEquivalentError
from .translations.processes import spell_cpu_multiples

REMAINDER = "nhc"
# Leaves room for the node's default checks.
MAX_NATIVE = MAX_CHECKS - 50
_GATHER_HARDWARE = "((HW_RAM_TOTAL)) || nhc_hw_gather_data"


@dataclass
class Imported:
    name: str
    native: Native
    lines: list[Line] = field(default_factory=list)

    @property
    def options(self) -> dict[str, object]:
        masks = list(dict.fromkeys(line.native_mask for line in self.lines))
        return {**self.native.options, **({} if "*" in masks else {"hosts": masks})}


@dataclass
class Translation:
    # By their options, so that lines which differ only in their mask share one check.
    native: dict[str, Imported] = field(default_factory=dict)
    # Each line that stays, with the reason.
    kept: dict[Line, str] = field(default_factory=dict)

    def checks(self) -> dict[str, dict[str, object]]:
        checks = {each.name: each.options for each in self.native.values()}
        if self.needs_shell:
            checks[REMAINDER] = {"type": "nhc", "lines": list(map(str, self._remainder()))}
        return checks

    @property
    def needs_shell(self) -> bool:
        return any(not variables_set(line.command) or _acts(line) for line in self.kept)

    def _remainder(self) -> list[Line]:
        """A check_hw_* line also fills the HW_* variables, which a line that stays may read."""
        lines = list(self.kept)
        if any("HW_" in line.command for line in lines):
            converted = sorted(
                (line for each in self.native.values() for line in each.lines), key=_order
            )
            first = {line.mask: line for line in reversed(converted) if _gathers(line)}
            lines += [Line(line.number, line.mask, _GATHER_HARDWARE) for line in first.values()]
        return sorted(lines, key=_order)


def translate(path: str) -> Translation:
    lines = read_conf(path)
    for line in lines:
        if not line.mask:
            raise ConfigError(f"{path} line {line.number} {line.problem}: {line.command!r:.80}")
    if not lines:
        raise ConfigError(f"{path} has no MASK || COMMAND line")
    importer = _Importer()
    for line in lines:
        importer.add(line)
    return importer.translation


class _Importer:
    def __init__(self) -> None:
        self.translation = Translation()
        self._variables: dict[str, list[str]] = {}
        self._masks_with_hardware: set[str] = set()
        self._early_exit: Line | None = None

    def add(self, line: Line) -> None:
        try:
            self._adopt(line, self._natives(line))
        except NoEquivalentError as reason:
            self.translation.kept[line] = str(reason)
            for name in {*variables_set(line.command), *re.findall(r"\b(\w+)\+?=", line.command)}:
                self._variables.setdefault(name, []).append(line.command)
            if may_end_run(line.command):
                self._early_exit = self._early_exit or line
        if _gathers(line):
            self._masks_with_hardware.add(line.mask)

    def _natives(self, line: Line) -> list[Native]:
        if variables_set(line.command):
            raise NoEquivalentError("it sets a variable")
        function = line.command.partition(" ")[0]
        if function not in TRANSLATORS:
            raise NoEquivalentError("it has no native equivalent")
        if line.problem:
            raise NoEquivalentError(f"it {line.problem}")
        if self._early_exit:
            raise NoEquivalentError(f"line {self._early_exit.number} may end the run before it")
        words = literal_words(self._without_cpu_variables(line))
        if words is None:
            raise NoEquivalentError("it needs a shell")
        natives = list(TRANSLATORS[function](Call(words[1:], self._variables)))
        if not natives:
            raise NoEquivalentError("it names nothing to check")
        return natives

    def _without_cpu_variables(self, line: Line) -> str:
        known = self._masks_with_hardware & {"*", line.mask}
        if known and not self._variables.keys() & {"HW_CORES", "HW_THREADS"}:
            return spell_cpu_multiples(line.command)
        return line.command

    def _adopt(self, line: Line, natives: list[Native]) -> None:
        adopted = self.translation.native
        # In a list of hosts, a negated mask would take hosts away from the others.
        apart = line.mask if line.mask.startswith("!") else ""
        by_key = {json.dumps([native.options, apart]): native for native in natives}
        fresh = {key: native for key, native in by_key.items() if key not in adopted}
        if len(adopted) + len(fresh) > MAX_NATIVE:
            raise NoEquivalentError(f"there are already {len(adopted)} native checks")
        try:
            host_mask(line.native_mask)
            for native in fresh.values():
                options = dict(native.options)
                check_type(str(options.pop("type")))(**options)
        except (ConfigError, ValueError) as error:
            raise NoEquivalentError(f"the native check would refuse it: {error}") from None
        for key, native in fresh.items():
            adopted[key] = Imported(self._free_name(native.name), native)
        for key in by_key:
            adopted[key].lines.append(line)

    def _free_name(self, wish: str) -> str:
        stem = f"nhc_{name_part(wish)[:50]}"
        taken = {each.name for each in self.translation.native.values()}
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        return next(name for name in names if name not in taken)


def _gathers(line: Line) -> bool:
    return line.command.startswith("check_hw_") and line.command.partition(" ")[0] in TRANSLATORS


def _acts(line: Line) -> bool:
    """An assignment fails if a command inside it does."""
    return re.search(r"\$\((?!\()|`", line.command) is not None


def _order(line: Line) -> int:
    return line.number
