---
# Unlike condor_reconfig, this needs no authorisation from the pool.
- name: Reconfigure the schedd
  ansible.builtin.shell: "! systemctl is-active --quiet condor || systemctl reload condor"
  changed_when: true
