---
- name: Converge, with the example inventory's variables
  ansible.builtin.import_playbook: nodehealth.condor.site
