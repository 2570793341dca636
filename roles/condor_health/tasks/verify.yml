---
- name: Verify the probe and every slot's gate
  nodehealth.condor.node_health:
  register: __condor_health_verified
  when: not ansible_check_mode
