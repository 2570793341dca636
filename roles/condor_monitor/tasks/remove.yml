---
- name: Remove the program and its files
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop:
    - "{{ __condor_monitor_program }}"
    - "{{ __condor_monitor_share }}"
    - "{{ __condor_monitor_etc }}"
    - "{{ __condor_monitor_home }}"

- name: Remove the services' user
  ansible.builtin.user:
    name: "{{ __condor_monitor_user }}"
    state: absent
