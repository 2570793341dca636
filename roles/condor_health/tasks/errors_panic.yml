---
# A dry run first, so that one refused mount point leaves the others unchanged too.
- name: Find the mounts that still need errors=panic
  nodehealth.condor.errors_panic:
    path: "{{ item }}"
    record: &record /var/lib/condor-health/errors-panic.json
  loop: "{{ condor_health_node.errors_panic }}"
  check_mode: true
  changed_when: false
  diff: false
  register: __condor_health_errors_dry_run

- name: Read what the mounts had before errors=panic
  ansible.builtin.command:
    argv: [sh, -c, 'test ! -e "$0" || cat "$0"', *record]
  check_mode: false
  changed_when: false
  register: __condor_health_errors_record

- name: Set errors=panic on the listed mounts, and restore those no longer listed
  nodehealth.condor.errors_panic:
    path: "{{ item }}"
    state: "{{ 'present' if item in __condor_health_listed else 'restored' }}"
    record: *record
  loop: "{{ __condor_health_recorded | reject('in', __condor_health_listed) | list + __condor_health_pending }}"
  vars:
    __condor_health_results: "{{ __condor_health_errors_dry_run.results | default([]) }}"
    __condor_health_listed: "{{ __condor_health_results | map(attribute='mount_point') | list }}"
    __condor_health_pending: >-
      {{ __condor_health_results | selectattr('fstab_changed') | map(attribute='mount_point')
         | union(__condor_health_results | selectattr('live_changed') | map(attribute='mount_point')) | sort }}
    __condor_health_recorded: >-
      {{ (__condor_health_errors_record.stdout | default('{"mounts": {}}', true) | from_json).mounts | list }}
  register: __condor_health_errors_applied

- name: Let systemd's mount units follow fstab # noqa: no-handler
  ansible.builtin.systemd_service:
    daemon_reload: true
  when: __condor_health_errors_applied is changed
