"""A real gmond and a real Prometheus, both on the manager's loopback."""

import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

from .host import run

# Debian's own gmond.conf would use multicast.
_GMOND = """
globals { daemonize = no
  setuid = no
  send_metadata_interval = 5 }
cluster { name = "lab" }
udp_send_channel { host = 127.0.0.1
  port = 8649 }
udp_recv_channel { bind = 127.0.0.1
  port = 8649 }
tcp_accept_channel { bind = 127.0.0.1
  port = 8649 }
"""


def start_gmond(manager):
    """The image's Debian has no Ganglia, so the host lends its programs and their libraries."""
    programs = ["/usr/sbin/gmond", "/usr/bin/gstat", "/usr/bin/gmetric"]
    linked = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    known = manager.output("/sbin/ldconfig -p")
    for name, path in set(re.findall(r"(\S+) => (\S+)", linked)):
        if name not in known:
            manager.write(f"/usr/lib/{name}", Path(path).read_bytes())
    for path in programs:
        manager.write(path, Path(path).read_bytes(), mode="755")
    manager.write("/etc/ganglia/gmond.conf", _GMOND)
    manager.run("ln -sf /usr/lib/libganglia*.so.0 /usr/lib/libganglia.so")
    manager.run("systemctl is-active gmond || systemd-run --unit=gmond /usr/sbin/gmond")


def gmond_values(manager):
    """Each value that gmond holds, by host and metric."""
    reader = "import socket; print(socket.create_connection(('127.0.0.1', 8649)).makefile().read())"
    tree = ElementTree.fromstring(manager.output(["python3", "-c", reader]))
    return {
        (host.get("NAME"), metric.get("NAME")): metric.get("VAL")
        for host in tree.iter("HOST")
        for metric in host.iter("METRIC")
    }


@contextmanager
def prometheus(manager, folder, target, rules):
    """Runs the host's Prometheus on the manager's loopback, and gives a function to query it."""
    (folder / "alerts.yml").write_text(manager.read(rules))
    config = {
        "global": {"scrape_interval": "2s"},
        "rule_files": ["alerts.yml"],
        "scrape_configs": [{"job_name": "condor", "static_configs": [{"targets": [target]}]}],
    }
    (folder / "prometheus.yml").write_text(json.dumps(config))
    pid = json.loads(run(["runc", "state", manager.id]).stdout)["pid"]
    inside, address = ["nsenter", f"--target={pid}", "--net"], "127.0.0.1:9090"

    def query(expression):
        client = ["promtool", "query", "-o", "json", "instant", f"http://{address}", expression]
        return [float(row["value"][1]) for row in json.loads(run([*inside, *client]).stdout)]

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
    command = [*inside, "prometheus", *flags, f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=folder) as server:
        try:
            yield query
        finally:
            server.kill()
