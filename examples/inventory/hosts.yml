---
condor_manager:
  hosts:
    manager.example.org:

condor_execute:
  children:
    cpu_cluster:
      hosts:
        cpu[001:100].example.org:
    gpu_cluster:
      hosts:
        gpu[01:08].example.org:
