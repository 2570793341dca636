---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Stop the guest and delete its disks
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, kernel.guest, destroy]
      changed_when: true
