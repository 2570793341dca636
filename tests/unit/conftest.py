import pytest

from local_probe import LocalProbe


@pytest.fixture
def probe(tmp_path):
    local = LocalProbe(tmp_path)
    yield local
    local.stop()
