"""Linux: files, programs, processes, the journal, mounts, sysfs and systemd."""
