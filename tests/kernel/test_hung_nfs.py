from lab import stays, wait_until

SERVE = (
    "mount -t tmpfs export /export && echo '/export 127.0.0.1(rw,fsid=0,no_subtree_check)'"
    " >/etc/exports && systemctl start nfs-server && mount -t nfs4 -o timeo=20 127.0.0.1:/ /nfs"
)
STUCK_TASKS = (
    "for task in $(cat /sys/fs/cgroup/system.slice/condor-health.service/cgroup.threads); do"
    " grep -sl ' nfs' /proc/$task/stack; done; true"
)


def test_a_hung_nfs_mount_closes_the_node_with_no_pile_up_until_the_server_is_back(resume):
    node = resume("ext4").node
    node.run(SERVE)
    listed = {"type": "mount", "path": "/nfs", "interval": 1, "timeout": 4}
    node.probe.configure({"share": listed}, keep_checks=True)
    node.wait_open()
    probe = node.probe.pid()

    node.run("rpc.nfsd 0")
    node.wait_closed("/nfs gave no answer")
    stuck = node.output(STUCK_TASKS).split()
    assert len(stuck) == 1
    stays(lambda: node.output(STUCK_TASKS).split() == stuck, "one stuck task", seconds=12)
    assert node.probe.status()["checks"]["execute"]["status"] == "ok"

    node.run("systemctl restart nfs-server")
    node.wait_open()
    wait_until(lambda: not node.output(STUCK_TASKS), "the task to end")
    assert node.probe.pid() == probe
