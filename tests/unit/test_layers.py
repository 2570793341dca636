"""The contract in pyproject.toml really catches an import that goes the wrong way."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from lab.host import CHECKOUT, run

pytest.importorskip("importlinter")


@pytest.mark.parametrize(
    ("file", "line", "contract"),
    [
        ("probes/condor_health/policy/verdict.py", "from ..service import feed", "probe's layers"),
        ("probes/condor_health/checks/raid.py", "from .gpu import nvidia_log", "imports another"),
        ("monitor/condor_health_pool/model/health.py", "import condor_health.result", "the probe"),
        ("monitor/condor_health_pool/query/ads.py", "from ..model import usage", "gram's layers"),
    ],
)
def test_an_upward_import_breaks_the_contract(tmp_path, file, line, contract):
    shutil.copytree(CHECKOUT / "files", tmp_path, dirs_exist_ok=True)
    with (tmp_path / file).open("a") as source:
        source.write(f"{line}\n")
    path = os.pathsep.join(str(tmp_path / each) for each in ("probes", "monitor", "rollout"))
    linter = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]

    done = run(linter, check=False, cwd=CHECKOUT, env={**os.environ, "PYTHONPATH": path})

    assert done.returncode == 1
    assert f"{contract} BROKEN" in done.stdout
