---
- name: Converge, with no variables set
  ansible.builtin.import_playbook: ../../playbooks/site.yml
