---
- name: Check the variables
  ansible.builtin.assert:
    that: item.least <= lookup('ansible.builtin.vars', item.name) | int <= item.most
    fail_msg: "{{ item.name }} must be from {{ item.least }} to {{ item.most }}"
    quiet: true
  loop_control:
    label: "{{ item.name }}"
  loop:
    - {name: condor_retry_limit, least: 1, most: 20}
    - {name: condor_retry_quick_seconds, least: 1, most: 86400}
    - {name: condor_retry_avoid_seconds, least: 1, most: 604800}
    - {name: condor_retry_history_megabytes, least: 5, most: 1000000}

- name: Ask HTCondor for its config folders and its daemons
  ansible.builtin.command: condor_config_val LOCAL_CONFIG_DIR DAEMON_LIST
  register: __condor_retry_settings
  changed_when: false
  check_mode: false

- name: Require an access point
  when: condor_retry_state == "present"
  ansible.builtin.assert:
    that: __condor_retry_settings.stdout_lines[1] is search("SCHEDD", ignorecase=true)
    fail_msg: DAEMON_LIST has no SCHEDD here. Apply condor_retry to access points only.
    quiet: true

- name: Keep the config as wanted
  vars:
    folder: "{{ __condor_retry_settings.stdout_lines[0].replace(',', ' ').split() | last }}"
  block:
    - name: Install the transforms
      when: condor_retry_state == "present"
      ansible.builtin.template:
        src: retry.conf.j2
        dest: "{{ folder }}/zz-condor-retry.conf"
        owner: root
        group: root
        mode: "0644"
        validate: env CONDOR_CONFIG=%s condor_config_val JOB_TRANSFORM_NAMES
      notify: Reconfigure the schedd

    - name: Remove the transforms
      when: condor_retry_state == "absent"
      ansible.builtin.file:
        path: "{{ folder }}/zz-condor-retry.conf"
        state: absent
      notify: Reconfigure the schedd

- name: Require that no later config drops the transforms
  when: condor_retry_state == "present" and not ansible_check_mode
  ansible.builtin.command: condor_config_val -subsystem SCHEDD -verbose JOB_TRANSFORM_NAMES
  register: __condor_retry_names
  changed_when: false
  failed_when: "'NodeHealthAvoid' not in __condor_retry_names.stdout"
