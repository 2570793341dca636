import subprocess
import sys
from pathlib import Path

from ansible_collections.nodehealth.condor.plugins.plugin_utils.zipapp import build


def test_the_zipapp_runs_and_depends_only_on_the_sources(tmp_path):
    package = tmp_path / "tool"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "__main__.py").write_text("print('ran')\n")
    program = build([package], sys.executable)
    (package / "__pycache__").mkdir()
    (package / "__pycache__/x.pyc").touch()
    (package / "__main__.py").chmod(0o700)
    assert build([package], sys.executable) == program
    Path(tmp_path, "program").write_bytes(program)
    assert subprocess.check_output([sys.executable, "-IS", tmp_path / "program"]) == b"ran\n"
