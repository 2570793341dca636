from functools import partial

import pytest

from kernel.guest import snapshots


@pytest.fixture(scope="session")
def resume():
    """Call it with a snapshot's name, for a guest in that state whose node is open."""
    with snapshots.open_guest() as guest:
        yield partial(snapshots.resume, guest)
