import subprocess
import sys

from lab.host import CHECKOUT


def test_the_check_reference_is_current():
    script = CHECKOUT / "scripts/check_reference.py"
    generated = subprocess.check_output([sys.executable, script], text=True)
    advice = "run: scripts/check_reference.py > docs/checks.md"
    assert (CHECKOUT / "docs/checks.md").read_text() == generated, advice
