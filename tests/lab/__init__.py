"""Real HTCondor pools in containers. docs/testing.md shows how to use them."""

from .layout import EXECUTE, Layout, Machine
from .pool import Pool
from .waiting import stays, wait_until

__all__ = ["EXECUTE", "Layout", "Machine", "Pool", "stays", "wait_until"]
