---
DOCUMENTATION:
  module: read_variables
  short_description: Gather and validate a host's condor_health variables (internal)
  version_added: 0.1.0
  description:
    - Reads the host's C(condor_health_*) variables, and fails if one is unknown or has a bad value.
    - Runs on the controller, and changes nothing.
    - Only the role C(condor_health) may use it; it changes between releases.
  author: The nodehealth.condor contributors (!UNKNOWN)

EXAMPLES: |
  - name: Validate the variables
    nodehealth.condor.read_variables:
    register: __condor_health_variables

RETURN:
  request:
    description: The validated variables, checks and plug-ins, for M(nodehealth.condor.rollout_step).
    returned: success
    type: dict
  batches:
    description: The sizes of the batches, for the play's C(serial).
    returned: success
    type: list
    elements: raw
