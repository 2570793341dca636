---
- name: Make the role's folder
  ansible.builtin.file:
    path: "{{ __condor_health_plan.paths.folder }}"
    state: directory
    owner: root
    group: root
    mode: "0755"

- name: Record what removal has to put back
  ansible.builtin.copy:
    content: "{{ __condor_health_plan.record | to_nice_json }}\n"
    dest: "{{ __condor_health_plan.paths.record }}"
    owner: root
    group: root
    mode: "0644"
