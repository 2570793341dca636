---
condor_retry_state: present
condor_retry_jobs: asking
condor_retry_limit: 3
condor_retry_quick_seconds: 60
condor_retry_avoid_seconds: 1800
condor_retry_history_megabytes: 500
