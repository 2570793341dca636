"""What a site's other tools do to a node's HTCondor: config managers, defrag and old scripts."""

import shlex

from .waiting import wait_until

GATE = "/etc/condor/config.d/zz-condor-health.conf"
LATER = "/etc/condor/config.d/zzz-later.conf"
OLD_SCRIPT = "/usr/local/bin/old-health-check"
_PARKED_GATE = "/run/lab/gate.conf"
_ADDRESS = "/var/log/condor/.startd_address"


def reconfigure(node):
    """Returns once the startd has read its config."""
    written = ["stat", "-c", "%y", _ADDRESS]
    before = node.output(written)
    node.systemctl("reload", "condor")
    wait_until(lambda: node.output(written) != before, f"{node} to reconfigure", interval=0.2)


def configure_later(node, text):
    """In a file that HTCondor reads after the gate's."""
    node.write(LATER, f"# From the config manager.\n{text}\n")
    reconfigure(node)


def purge_gate(node):
    node.run(f"mkdir -p /run/lab && mv {GATE} {_PARKED_GATE}")
    reconfigure(node)


def run_old_script(node, output="NODE_IS_HEALTHY = True"):
    node.write(OLD_SCRIPT, f"#!/bin/sh\necho {shlex.quote(output)}\n", mode="755")
    node.write(
        "/etc/condor/config.d/50-old.config",
        f"STARTD_CRON_JOBLIST = $(STARTD_CRON_JOBLIST) WN\nSTARTD_CRON_WN_PERIOD = 3s\n"
        f"STARTD_CRON_WN_EXECUTABLE = {OLD_SCRIPT}\n",
    )
    reconfigure(node)


def drain(pool, node, *arguments):
    address = node.ad()["MyAddress"]
    pool.manager.run(["condor_drain", "-graceful", "-reason", "defrag", *arguments, address])


def undo(pool, node):
    """Ends all of the above."""
    files = f"{LATER} /etc/condor/config.d/50-old.config"
    changed = node.output(
        f"rm -fv {files}; if [ -e {_PARKED_GATE} ]; then mv -nv {_PARKED_GATE} {GATE}; fi"
        f"; rm -f {_PARKED_GATE}"
    )
    try:
        ads = node.ads()
    except AssertionError:
        ads = []
    if ads and ads[0]["Draining"]:
        pool.manager.run(["condor_drain", "-cancel", ads[0]["MyAddress"]])
    # HTCondor 25 never gives back a claim that it accepted in a drain.
    if not ads or any(ad["SlotBrokenReason"] or ad["AcceptedWhileDraining"] for ad in ads):
        node.systemctl("restart", "condor")
        wait_until(node.ad, f"the startd of {node}")
    elif changed:
        reconfigure(node)
