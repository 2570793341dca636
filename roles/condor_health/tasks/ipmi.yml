---
- name: Allow the probe's exact commands in sudoers
  ansible.builtin.template:
    src: sudoers.j2
    dest: "{{ condor_health_node.paths.sudoers }}"
    owner: root
    group: root
    mode: "0440"
    validate: /usr/sbin/visudo -cf %s
  vars:
    __condor_health_commands: "{{ condor_health_node.sudo.meanwhile }}"
  register: __condor_health_sudoers
  when: condor_health_node.sudo.commands | length > 0

- name: Confirm that sudo reads the entry
  ansible.builtin.command:
    argv: "{{ ['sudo', '-n', '-l', '-U', condor_health_node.user] + condor_health_node.sudo.example }}"
  changed_when: false
  when:
    - condor_health_node.sudo.commands | length > 0
    - __condor_health_sudoers is changed or __condor_health_trial.tried | default([]) | length > 0

- name: Open the BMC's device to the probe's group
  when: condor_health_node.udev.wanted
  block:
    - name: Install the udev rule
      ansible.builtin.template:
        src: udev.rules.j2
        dest: "{{ condor_health_node.paths.udev_rule }}"
        owner: root
        group: root
        mode: "0644"
        validate: "{{ 'udevadm verify %s' if condor_health_node.udev.can_verify else omit }}"

    # udev finds a new rule by itself, but applies it only at the device's next event.
    - name: Apply the rule to the present devices
      ansible.builtin.file:
        path: "{{ item }}"
        group: "{{ condor_health_node.udev.group }}"
        mode: "0660"
      loop: "{{ condor_health_node.udev.devices }}"
