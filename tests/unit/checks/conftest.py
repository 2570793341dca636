import os

import pytest

from condor_health.system import sysfs as sysfs_module


@pytest.fixture
def sysfs(tmp_path, monkeypatch):
    """Writes files into one folder of an empty /sys; `__` in a name stands for `/`."""
    monkeypatch.setattr(sysfs_module, "SYS", tmp_path / "sys")

    def write(folder, **files):
        for name, content in files.items():
            path = sysfs_module.SYS / folder / name.replace("__", "/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{content}\n")

    return write


@pytest.fixture
def tool(tmp_path, monkeypatch):
    """Puts a shell script first on the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return install
