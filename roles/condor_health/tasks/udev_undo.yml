---
# First, as the rule's presence is what tells a later run that this is still to do.
- name: Restore the device's owner and mode
  ansible.builtin.file:
    path: "{{ item.key }}"
    owner: "{{ item.value.owner }}"
    group: "{{ item.value.group }}"
    mode: "{{ item.value.mode }}"
  loop: "{{ condor_health_node.udev.restore | dict2items }}"
  loop_control:
    label: "{{ item.key }}"

- name: Remove the udev rule
  ansible.builtin.file:
    path: "{{ condor_health_node.paths.udev_rule }}"
    state: absent
