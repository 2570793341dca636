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

- name: Restore the mounts that are no longer listed
  nodehealth.condor.errors_panic:
    path: "{{ item }}"
    state: restored
    record: *record
  loop: >-
    {{ (__condor_health_errors_record.stdout | default('{"mounts": {}}', true) | from_json).mounts
       | reject('in', __condor_health_errors_dry_run.results | map(attribute='mount_point') | list)
       | list }}
  register: __condor_health_errors_restored

- name: Set errors=panic
  nodehealth.condor.errors_panic:
    path: "{{ item.mount_point }}"
    record: *record
  loop: "{{ __condor_health_errors_dry_run.results }}"
  loop_control:
    label: "{{ item.mount_point }}"
  when: item.fstab_changed or item.live_changed
  register: __condor_health_errors_set

- name: Let systemd's mount units follow fstab # noqa: no-handler
  ansible.builtin.systemd_service:
    daemon_reload: true
  when: __condor_health_errors_restored is changed or __condor_health_errors_set is changed
