"""Reads the files that admins name on the command line or in the config."""

from __future__ import annotations

from pathlib import Path

from .options import ConfigError


def read_limited(path: str, max_bytes: int) -> str:
    """The file's text, with Unix line ends."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > max_bytes:
        raise ConfigError(f"{path} is larger than the limit of {max_bytes / 2**20:g} MiB")
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
