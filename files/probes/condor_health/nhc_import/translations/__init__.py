"""The native equivalents of NHC's built-in checks, one module for each family."""

from __future__ import annotations

from . import commands, files, filesystems, hardware, processes
from .arguments import Translator

TRANSLATORS: dict[str, Translator] = {
    **commands.TRANSLATORS,
    **files.TRANSLATORS,
    **filesystems.TRANSLATORS,
    **hardware.TRANSLATORS,
    **processes.TRANSLATORS,
}
