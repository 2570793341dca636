---
condor_health_checks__20_cluster:
  # Count all the hardware threads, and not only those that HTCondor hands out.
  load: {cpus: 64}
