---
- name: Create
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start a manager and an execute node in each of the example's clusters
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", pool.py, create, "{{ molecule_ephemeral_directory }}"]
        chdir: "{{ playbook_dir }}"
      changed_when: true
