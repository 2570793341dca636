---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Boot the guest, building its image if need be
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, kernel.guest, create]
      changed_when: true
