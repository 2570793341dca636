---
argument_specs:
  main:
    short_description: Run jobs again on another machine when a node fails them
    description:
      - Installs submit transforms on an access point, and turns on its epoch history.
      - Only jobs that are submitted afterwards are affected.
    options:
      condor_retry_state:
        description: With V(absent), the config goes. Queued jobs keep their policy.
        type: str
        choices: [present, absent]
        default: present
      condor_retry_jobs:
        description:
          - With V(asking), only jobs submitted with C(+NodeHealthRetry = true) are run again.
          - With V(all), every job is, unless it has C(+NodeHealthRetry = false).
        type: str
        choices: [asking, all]
        default: asking
      condor_retry_limit:
        description: How often a job is run again after a failure, and how often after a hold.
        type: int
        default: 3
      condor_retry_quick_seconds:
        description: A job that fails after running for longer than this is not run again.
        type: int
        default: 60
      condor_retry_avoid_seconds:
        description: How long after its last start a job keeps away from the machines it has tried.
        type: int
        default: 1800
      condor_retry_history_megabytes:
        description: Room in C(SPOOL) for epoch history, unless the site has sized it already.
        type: int
        default: 500
