---
- name: Monitor the pool's health
  hosts: "{{ condor_monitor_hosts | default('condor_manager') }}"
  become: true
  gather_facts: false
  roles:
    - nodehealth.condor.condor_monitor
