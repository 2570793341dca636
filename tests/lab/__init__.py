"""Real HTCondor pools in containers. docs/testing.md shows how to use them."""

from .image import RELEASES
from .layout import EXECUTE, Layout, Machine
from .pool import Pool
from .waiting import stays, wait_until

__all__ = ["EXECUTE", "RELEASES", "Layout", "Machine", "Pool", "stays", "wait_until"]
