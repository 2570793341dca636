---
- name: Validate the variables
  nodehealth.condor.read_variables:
  register: __condor_health_variables
  any_errors_fatal: true
