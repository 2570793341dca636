import argparse

import pytest


@pytest.fixture
def arguments(tmp_path):
    """Builds a command's arguments, with a config that is not the host's."""
    config = tmp_path / "config.json"
    config.write_text('{"version": 1}')
    return lambda **more: argparse.Namespace(config=config, pool=None, timeout=None, **more)
