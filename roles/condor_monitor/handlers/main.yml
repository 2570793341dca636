---
- name: Forget removed condor-health-pool units
  ansible.builtin.shell: systemctl daemon-reload && systemctl reset-failed 'condor-health-pool-*' # noqa: command-instead-of-module
  changed_when: true

# A stopped HTCondor stays stopped, and reads the config when it starts.
- name: Reconfigure HTCondor for gangliad
  ansible.builtin.shell: "! systemctl is-active --quiet condor || systemctl reload condor"
  changed_when: true
