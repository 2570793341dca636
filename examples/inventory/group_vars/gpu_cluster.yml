---
condor_health_checks__20_cluster:
  radar: {min_free_percent: 10}
  auditd: {enabled: false}
  load: {cpus: 32, factor: 2}
