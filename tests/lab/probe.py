"""The probe on one node, with short cuts that skip Ansible."""

import json

from .host import program_of
from .waiting import wait_until

PROGRAM = "/usr/local/bin/condor-health"
CONFIG = "/etc/condor-health/config.json"
UNIT = "condor-health"
_STAGE = "/run/lab/stage"
_DEPLOYED_CONFIG = "/var/lib/lab/deployed-config.json"


class Probe:
    def __init__(self, node):
        self.node = node

    def run(self, *arguments, check=False, **options):
        return self.node.run([PROGRAM, *arguments], check=check, **options)

    def rollout_step(self, name, **request):
        """One of the role's steps, without Ansible."""
        self.node.write(f"{_STAGE}/rollout", program_of("rollout/condor_health_rollout"))
        self.node.run(f"ln -sf {PROGRAM} {_STAGE} && rm -rf {_STAGE}/write-test")
        given = {"variables": {}, "layers": [], "stage": _STAGE, "check_mode": False, **request}
        argv = ["python3", "-I", f"{_STAGE}/rollout", name]
        return json.loads(self.node.output(argv, stdin=json.dumps({"changed": False, **given})))

    def status(self):
        done = self.run("status", "--json")
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def pid(self):
        """The service's main process; 0 when there is none."""
        return int(self.node.systemctl("show", "--property=MainPID", "--value", UNIT))

    def config(self):
        return json.loads(self.node.read(CONFIG))

    def configure(self, checks=None, *, keep_checks=False, **settings):
        """Restarts the probe with the playbook's config, but these checks and settings.

        `checks` replaces the playbook's, or with `keep_checks` is merged over them key by key.
        """
        deployed = self.node.output(
            f"[ -e {_DEPLOYED_CONFIG} ] || install -D -m 644 {CONFIG} {_DEPLOYED_CONFIG}"
            f"; cat {_DEPLOYED_CONFIG}"
        )
        config = {**json.loads(deployed), **settings}
        if checks is not None:
            kept = config["checks"] if keep_checks else {}
            changed = {name: {**kept.get(name, {}), **keys} for name, keys in checks.items()}
            config["checks"] = {**kept, **changed}
        self.node.write("/run/lab/config.json", json.dumps(config))
        self.run("validate", "/run/lab/config.json", check=True)
        self.node.run(["cp", "/run/lab/config.json", CONFIG])
        self.restart()

    def restore_config(self):
        """Puts back what `configure` replaced, for the next start."""
        self.node.run(f"if [ -e {_DEPLOYED_CONFIG} ]; then mv {_DEPLOYED_CONFIG} {CONFIG}; fi")

    def update_code(self):
        """Installs the checkout's probe, for the next start."""
        self.node.write(PROGRAM, program_of("probes/condor_health"), mode="755")

    def restart(self):
        """Returns once every check that can close the node has reported, to the startd too."""
        self.node.systemctl("restart", UNIT)
        ready_at = self.wait_ready()["beat"]
        # The startd keeps the last probe's ad until its relay has started again.
        wait_until(lambda: self._fed_since(ready_at), f"the startd of {self.node} to be fed")

    def wait_ready(self):
        def ready():
            status = self.status()
            return status.get("ready") and status

        return wait_until(ready, f"the probe on {self.node} to be ready")

    def reset(self):
        """Restarts it with the playbook's config and no memory of faults, holds or overrides."""
        self.restore_config()
        # The files that stay let the new probe undo what the old one did.
        self.node.run(
            f"systemctl stop {UNIT} && find /var/lib/condor-health /run/condor-health -type f"
            " ! -name errors-panic.json ! -name gpus.conf ! -name stopped-condor -delete"
        )
        self.restart()

    def _fed_since(self, moment):
        if self.node.run(["pgrep", "-x", "condor_startd"], check=False).returncode:
            return True
        return (self.node.ad()["NodeHealthBeat"] or 0) > moment
