# Runs with the manager's copy of the image as its root.
cp /etc/condor/manager.config /etc/condor/config.d/20-role.config
install -d -o condor -g condor /run/condor /run/lock/condor
mkdir -p /run/sshd
/usr/sbin/sshd -p 2222
exec /usr/sbin/condor_master -f
