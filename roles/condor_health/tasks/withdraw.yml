---
- name: Remove plug-ins that are no longer listed
  ansible.builtin.file:
    path: "{{ condor_health_node.paths.plugins }}/{{ item }}"
    state: absent
  loop: "{{ condor_health_node.stale_plugins }}"

- name: Narrow sudoers to the commands still in use
  ansible.builtin.template:
    src: sudoers.j2
    dest: "{{ condor_health_node.paths.sudoers }}"
    owner: root
    group: root
    mode: "0440"
    validate: /usr/sbin/visudo -cf %s
  vars:
    __condor_health_commands: "{{ condor_health_node.sudo.commands }}"
  when: condor_health_node.sudo.commands | length > 0

- name: Remove the sudoers entry
  ansible.builtin.file:
    path: "{{ condor_health_node.paths.sudoers }}"
    state: absent
  when: condor_health_node.sudo.commands | length == 0

- name: Close the BMC's device
  ansible.builtin.include_tasks: udev_undo.yml
  when: condor_health_node.udev.installed and not condor_health_node.udev.wanted
