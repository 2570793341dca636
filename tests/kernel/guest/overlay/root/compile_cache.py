"""Spares the emulated CPU from compiling Ansible's library afresh for every task."""

import marshal
import os
import zipimport
from importlib.util import source_hash

compile_source = zipimport._compile_source


def compile_once(pathname, source):
    if "/ansible_" not in pathname or os.geteuid() != 0:
        return compile_source(pathname, source)
    name = pathname.rpartition(".zip/")[2]
    cached = f"/var/cache/compiled-{source_hash(name.encode() + source).hex()}"
    if not os.path.exists(cached):
        with open(f"{cached}.new", "wb") as file:
            marshal.dump(compile_source(pathname, source), file)
        os.rename(f"{cached}.new", cached)
    with open(cached, "rb") as file:
        return marshal.loads(file.read())


zipimport._compile_source = compile_once
