---
DOCUMENTATION:
  module: judge_batch
  short_description: Stop the play when new checks close too many nodes (internal)
  version_added: 0.1.0
  description:
    - Reads what the role has found on each node of the batch, and fails if the new checks close
      more nodes than C(condor_health_stop_percent) allows.
    - Runs on the controller, and changes nothing.
    - Only the role C(condor_health) may use it; it changes between releases.
  author: The nodehealth.condor contributors (!UNKNOWN)
  options:
    verified:
      description: Go by what the running probes say, and not by the trial before the change.
      type: bool
      default: false

EXAMPLES: |
  - name: Stop if the new checks would close too many nodes
    nodehealth.condor.judge_batch:

RETURN:
  closing:
    description: What closes each node that the new checks close, by host.
    returned: success
    type: dict
  job_attributes:
    description: The attributes of jobs that the batch's checks read in C(applies_to).
    returned: success
    type: list
    elements: list
