"""Reads the files that admins name on the command line or in the config."""

from __future__ import annotations

from ..options import ConfigError

# Under /proc/sys the kernel allocates all that a read asks for, and refuses 4 MiB.
_CHUNK = 16 << 10


def read_start(path: str, max_bytes: int) -> bytes:
    content = bytearray()
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(min(_CHUNK, max_bytes - len(content))):
            content += chunk
    return bytes(content)


def read_limited(path: str, max_bytes: int) -> str:
    """The file's text, with Unix line ends."""
    try:
        content = read_start(path, max_bytes + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > max_bytes:
        raise ConfigError(f"{path} is larger than the limit of {max_bytes / 2**20:g} MiB")
    return content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
