---
- name: Verify
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Break the guest in every way that tests/kernel knows
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, pytest, --verbose, --durations=10, tests/kernel]
        chdir: "{{ playbook_dir }}/../.."
      changed_when: false
      register: pytest

    - name: Show the results
      ansible.builtin.debug:
        var: pytest.stdout
