"""Usage: pool.py create|destroy EPHEMERAL_FOLDER"""

import shutil
import sys
import zlib
from pathlib import Path

from lab import Layout, Machine, Pool, provision
from lab.host import CHECKOUT

# What examples/inventory expects of its nodes.
EXAMPLE = {"bmc": True, "mounts": ["/proj/radar"]}
LAYOUT = Layout(
    [
        Machine("cpu1", cluster="cpu_cluster", daemons=["auditd"], **EXAMPLE),
        Machine("gpu1", cluster="gpu_cluster", static=True, **EXAMPLE),
    ]
)

action, ephemeral = sys.argv[1:]
name = f"molecule-{zlib.crc32(ephemeral.encode()):08x}"
# Not Molecule's own inventory folder, whose group_vars it deletes before each step.
inventory = Path(ephemeral, "pool")
if action == "create":
    with Pool(LAYOUT, keep=name) as pool:
        shutil.copytree(pool.inventory, inventory, dirs_exist_ok=True)
    (inventory / "group_vars").unlink(missing_ok=True)
    (inventory / "group_vars").symlink_to(CHECKOUT / "examples/inventory/group_vars")
else:
    provision.remove(name)
