---
# For every execute node. This merges over the default checks, which need no variables.
condor_health_checks__10_site:
  radar: {type: disk_free, path: /proj/radar, min_free_percent: 5}
  radar_mount: {type: mount, path: /proj/radar}
  auditd: {type: process, name: auditd}
  # A default check that only warns unless told otherwise.
  load: {on_fail: close, fail_after: 5m}
  enough_memory:
    type: expression
    fail_if: TotalMemory < 1024
    message: HTCondor sees less than 1 GB of memory; look for a dead DIMM
