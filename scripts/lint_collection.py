"""Checks the collection as Galaxy and its users would. `scripts/test lint` runs each step."""

from __future__ import annotations

import argparse
import difflib
import importlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
SKIPPED_SANITY_TESTS = {
    "pep8": "ruff checks the style",
    "pylint": "ruff and mypy do its work, and its rules need a pylint of ansible-test's choice",
    "pslint": "there is no PowerShell here",
}


def run(folder: Path, *command: str | Path) -> None:
    if subprocess.run(command, cwd=folder, check=False).returncode:
        sys.exit(1)


def build(scratch: Path) -> Path:
    run(CHECKOUT, "ansible-galaxy", "collection", "build", "--output-path", scratch)
    return next(scratch.glob("*.tar.gz"))


def make_venv(folder: Path) -> Path:
    venv.create(folder, symlinks=True)
    return folder


def changelog(scratch: Path) -> None:
    shutil.copytree(CHECKOUT / "changelogs", scratch / "changelogs")
    shutil.copy(CHECKOUT / "galaxy.yml", scratch)
    run(scratch, "antsibull-changelog", "lint")
    run(
        scratch,
        "antsibull-changelog",
        "lint-changelog-yaml",
        "--strict",
        "changelogs/changelog.yaml",
    )
    run(scratch, "antsibull-changelog", "generate")
    kept, made = ((top / "CHANGELOG.md").read_text().splitlines() for top in (CHECKOUT, scratch))
    if kept != made:
        print(*difflib.unified_diff(kept, made, "CHANGELOG.md", "generated", lineterm=""), sep="\n")
        sys.exit("CHANGELOG.md is out of date: run `antsibull-changelog generate`")


def importer(scratch: Path) -> None:
    # The lint stage runs ansible-lint itself, with the same profile and more rules.
    os.environ["GALAXY_IMPORTER_RUN_ANSIBLE_LINT"] = "false"
    os.environ["GALAXY_IMPORTER_ANSIBLE_LOCAL_TMP"] = str(scratch / "tmp")
    command = [sys.executable, "-m", "galaxy_importer.main", str(build(scratch))]
    done = subprocess.run(command, cwd=scratch, check=False, stdout=subprocess.PIPE, text=True)
    print(done.stdout, end="")
    # It exits with 0 after a warning, and even after some errors.
    if done.returncode or re.search(r"^(WARNING|ERROR)", done.stdout, re.MULTILINE):
        sys.exit("galaxy-importer has objections")


def sanity(scratch: Path) -> None:
    collection = scratch / "ansible_collections/nodehealth/condor"
    collection.mkdir(parents=True)
    run(collection, "tar", "--extract", "--file", build(scratch))
    shutil.copytree(CHECKOUT / "tests/sanity", collection / "tests/sanity")
    os.chdir(collection)
    # By name, since "import" is a keyword and ansible-test ships no type information.
    ansible_test = importlib.import_module("ansible_test._internal")
    tests = importlib.import_module("ansible_test._internal.commands.sanity")
    imports = importlib.import_module("ansible_test._internal.commands.sanity.import")
    version = "{}.{}".format(*sys.version_info)
    bare, tools = make_venv(scratch / "bare"), make_venv(scratch / "tools")
    (tools / f"lib/python{version}/site-packages/ours.pth").write_text(
        f"{sysconfig.get_path('purelib')}\n"
        # Any line on stderr fails a test, and ansible-core draws this warning from cryptography.
        "import warnings; warnings.filterwarnings('ignore', 'DSA is deprecated')\n"
    )

    def environment(_args: object, _python: object, test: str, **_options: object) -> object:
        # A module must load with nothing but the standard library.
        python = (bare if test == "import.module" else tools) / "bin/python"
        return tests.VirtualPythonConfig(version=version, path=str(python))

    # For each test, ansible-test would build a venv, with a pip that it fetches from Ansible's own
    # server. It has no option to use the tools at hand, so it is given ours in this way.
    for module in (tests, imports):
        vars(module).update(
            create_sanity_virtualenv=environment, check_sanity_virtualenv_yaml=lambda _: True
        )
    skips = [f"--skip-test={name}" for name in SKIPPED_SANITY_TESTS]
    ansible_test.main(["ansible-test", "sanity", "--local", f"--python={version}", *skips])


def main() -> None:
    steps = {step.__name__: step for step in (changelog, importer, sanity)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    step = steps[parser.parse_args().step]
    # The clone's settings would make Ansible find the clone, and not what was built.
    os.environ.pop("ANSIBLE_CONFIG", None)
    with tempfile.TemporaryDirectory(prefix="lint-collection-") as scratch:
        step(Path(scratch))


if __name__ == "__main__":
    main()
