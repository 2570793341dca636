---
condor_execute:
  hosts:
    node:
      ansible_python_interpreter: /usr/bin/python3
      ansible_ssh_common_args: -F {{ lookup('ansible.builtin.env', 'GUEST_FOLDER') | quote }}/ssh_config
      # An emulated CPU is slow.
      ansible_ssh_timeout: 120
