"""HTCondor's config as it would be with one file changed, and the place for that file."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from condor_health.condor.config import Config, words
from condor_health.system.tools import NodeError

_USUAL_FOLDER = "/etc/condor/config.d"


class CondorConfig(Config):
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
