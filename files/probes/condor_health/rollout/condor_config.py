"""Reads HTCondor's config as the startd sees it, or as it would with one file changed."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .errors import NodeError
from .system import call, output

_USUAL_FOLDER = "/etc/condor/config.d"
_DEFINITION = re.compile(
    r"^(?P<name>[\w.]+) (?:= ?(?P<line>.*)|@=(?P<tag>\w+)\n(?P<block>(?s:.*?))\n@(?P=tag))"
    r"(?:\n # at: (?P<origin>.*))?$",
    re.MULTILINE,
)


class Macro(NamedTuple):
    # With `STARTD.` in front, where that is the definition that counts.
    name: str
    value: str
    origin: str


class CondorConfig:
    def __init__(self, root_file: str | None = None) -> None:
        self._env = {"CONDOR_CONFIG": root_file} if root_file else {}

    def raw(self) -> dict[str, str]:
        """Every macro, by its name in upper case."""
        dump = output("condor_config_val", "-subsystem", "STARTD", "-dump", env=self._env)
        return {macro.name.upper(): macro.value for macro in _definitions(dump)}

    def look_up(self, *names: str) -> dict[str, Macro]:
        """Those that are defined, expanded, by their names in upper case."""
        # It exits with 1 for a name that is not defined; `raw` tells of a broken config.
        done = call("condor_config_val", "-subsystem", "STARTD", "-verbose", *names, env=self._env)
        return parse_verbose(done.stdout)

    def files(self) -> list[str]:
        """In the order in which they are read."""
        listed = output("condor_config_val", "-config", env=self._env)
        return [line.strip() for line in listed.splitlines() if line.strip()]

    def folders(self) -> list[str]:
        macro = self.look_up("LOCAL_CONFIG_DIR").get("LOCAL_CONFIG_DIR")
        return list(map(os.path.normpath, words(macro.value if macro else "")))

    def drop_in_folder(self) -> str:
        folders = [folder for folder in self.folders() if os.path.isdir(folder)]
        if not folders:
            # If the config cannot be read at all, this says why.
            self.raw()
        return choose_folder(folders)

    @contextmanager
    def with_file(self, path: str, text: str) -> Iterator[CondorConfig]:
        """The config as it would be with `text` at `path`, which is not touched."""
        files = self.files()
        with tempfile.TemporaryDirectory(dir="/run") as scratch:
            draft, root = Path(scratch, Path(path).name), Path(scratch, "root")
            draft.write_text(text)
            order = in_reading_order(files, self.folders(), path)
            lines = [f"CONFIG_ROOT = {Path(files[0]).parent}"]
            lines += [_include(str(draft) if file == path else file) for file in order]
            root.write_text("\n".join([*lines, "LOCAL_CONFIG_DIR =", "LOCAL_CONFIG_FILE =", ""]))
            yield CondorConfig(str(root))


def parse_verbose(text: str) -> dict[str, Macro]:
    return {plain_name(macro.name): macro for macro in _definitions(text) if macro.value}


def _definitions(text: str) -> Iterator[Macro]:
    for found in _DEFINITION.finditer(text):
        value = (found["line"] or found["block"] or "").replace("\n", " ").strip()
        yield Macro(found["name"], value, found["origin"] or "")


def plain_name(name: str) -> str:
    return name.upper().removeprefix("STARTD.")


def words(value: str) -> list[str]:
    return value.replace(",", " ").split()


def choose_folder(folders: list[str]) -> str:
    if not folders:
        raise NodeError(f"HTCondor reads no config.d: set LOCAL_CONFIG_DIR = {_USUAL_FOLDER}")
    # Others may belong to the package, or be shared by all nodes.
    return _USUAL_FOLDER if _USUAL_FOLDER in folders else folders[-1]


def in_reading_order(files: list[str], folders: list[str], path: str) -> list[str]:
    """The files that HTCondor reads, with `path` in its place among them."""
    if path in map(os.path.normpath, files):
        return list(map(os.path.normpath, files))

    def place(file: str) -> tuple[int, str]:
        return folders.index(os.path.dirname(os.path.normpath(file))), os.path.basename(file)

    earlier = [
        number
        for number, file in enumerate(files)
        if os.path.dirname(os.path.normpath(file)) in folders and place(file) < place(path)
    ]
    position = max(earlier, default=0) + 1
    return [*files[:position], path, *files[position:]]


def _include(source: str) -> str:
    if source.endswith("|"):
        return f"include command : {source.removesuffix('|')}"
    return f"include ifexist : {source}"
