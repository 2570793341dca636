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

# On every run: PAM's rules and other sudoers files change without this role.
- name: Prove that sudo lets the probe's account run them
  nodehealth.condor.rollout_step:
    step: prove-access
    request: "{{ __condor_health_variables.request }}"
    subjects: "{{ condor_health_node.sudo.examples }}"
  when:
    - condor_health_node.sudo.commands | length > 0
    - not (ansible_check_mode and (__condor_health_sudoers is changed or "sudo" in condor_health_node.packages))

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
