"""The probe run straight from the checkout, with a folder of its own and no HTCondor."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from lab.ads import parse_ads
from lab.waiting import wait_until

SOURCE = Path(__file__).resolve().parents[1] / "files/probes"


class LocalProbe:
    def __init__(self, folder):
        self.folder = folder
        self.config = folder / "config.json"
        self.process = None
        self.python = sys.executable
        self.configure({})

    def configure(self, checks, **settings):
        folders = {"state_dir": str(self.folder / "state"), "run_dir": str(self.folder / "run")}
        self.config.write_text(json.dumps({"version": 1, **folders, **settings, "checks": checks}))

    def switch(self, name, value="good", **options):
        """A check that passes while its file says "good". Returns its config."""
        self.set(name, value)
        check = {"type": "file_value", "path": str(self.folder / name), "equals": "good"}
        return {**check, "interval": 0.05, "clear_after": 0, **options}

    def set(self, name, value):
        (self.folder / "draft").write_text(value)
        (self.folder / "draft").replace(self.folder / name)

    def run(self, *arguments):
        return subprocess.run(**self._call(*arguments), capture_output=True, text=True, check=False)

    def report(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def start(self, feed="-"):
        with (self.folder / "ads").open("w") as ads, (self.folder / "journal").open("w") as journal:
            call = self._call("watch", "--feed", feed)
            self.process = subprocess.Popen(**call, stdout=ads, stderr=journal)

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    def ads(self):
        *whole, _ = re.split(r"\n-.*\n", (self.folder / "ads").read_text())
        return [parse_ads(text)[0] for text in whole]

    def journal(self):
        return (self.folder / "journal").read_text()

    def wait_ad(self, **wanted):
        def arrived():
            ads = self.ads()
            assert ads, self.journal()
            assert {name: ads[-1][name] for name in wanted} == wanted, self.journal()
            return ads[-1]

        return wait_until(arrived, f"an ad with {wanted}", timeout=60, interval=0.05)

    def _call(self, *arguments):
        argv = [self.python, "-m", "condor_health", *arguments, "--config", str(self.config)]
        return {"args": argv, "env": {**os.environ, "PYTHONPATH": str(SOURCE)}}
