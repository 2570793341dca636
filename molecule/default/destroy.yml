---
- name: Destroy
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Remove the containers and their network
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", pool.py, destroy, "{{ molecule_ephemeral_directory }}"]
        chdir: "{{ playbook_dir }}"
      changed_when: true
