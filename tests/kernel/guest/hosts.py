"""The guest's two hosts, reached over ssh, with the container lab's interface."""

import shlex

from lab.container import Container
from lab.host import run
from lab.node import Node
from lab.probe import Probe


class Host(Container):
    def __init__(self, name, folder):
        self.name = name
        self.ssh = ["ssh", "-F", str(folder / "ssh_config"), name]

    def run(self, command, *, user=None, **options):
        argv = ["sh", "-c", command] if isinstance(command, str) else list(map(str, command))
        if user:
            become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups"]
            argv = [*become, "--reset-env", *argv]
        return run([*self.ssh, "exec " + shlex.join(argv)], **options)

    def disconnect(self):
        run([*self.ssh, "-O", "exit"], check=False)

    def now(self):
        """The guest's clock, which stands still in a snapshot."""
        return float(self.output("date +%s.%N"))


class ExecuteHost(Host, Node):
    def __init__(self, folder):
        super().__init__("node", folder)
        self.probe = Probe(self)
