---
- name: Check the variables
  ansible.builtin.assert:
    that: item.holds
    fail_msg: "{{ item.rule }}"
    quiet: true
  loop_control:
    label: "{{ item.rule.split() | first }}"
  loop:
    - rule: condor_monitor_timeout must be 1 second or more
      holds: "{{ condor_monitor_timeout | int >= 1 }}"
    - rule: condor_monitor_report_interval must be 5 seconds or more
      holds: "{{ condor_monitor_report_interval | int >= 5 }}"
    - rule: condor_monitor_metrics_interval must be 5 seconds or more
      holds: "{{ condor_monitor_metrics_interval | int >= 5 }}"
    - rule: condor_monitor_exporter_listen must be like 127.0.0.1:9619 or [::1]:9619
      holds: >-
        {{ condor_monitor_exporter_listen | string is match('((\[[0-9a-fA-F:.]+\]|[\w.-]+):)?[0-9]{1,5}\Z')
           and 1024 <= (condor_monitor_exporter_listen | string).split(':') | last | int < 65536 }}
    - rule: condor_monitor_python must be an absolute path with no spaces
      holds: "{{ condor_monitor_python is match('/[^ ]+$') }}"
    - rule: condor_monitor_textfile_dir must be an absolute path, or empty
      holds: "{{ condor_monitor_textfile_dir is match('/|$') }}"
    - rule: condor_monitor_nodes_group names no group in the inventory
      holds: "{{ condor_monitor_nodes_group in groups or condor_monitor_nodes_group in ['', 'condor_execute'] }}"

- name: Look for the Python libraries
  ansible.builtin.command:
    argv:
      - "{{ condor_monitor_python }}"
      - -Ic
      - import sys; from importlib.util import find_spec; [print(m) for m in sys.argv[1:] if not find_spec(m)]
      - htcondor2
      - jinja2
      - prometheus_client
  register: __condor_monitor_missing
  changed_when: false
  check_mode: false

- name: Require the libraries that the role cannot install
  vars:
    # A distribution's package would not reach a Python that was installed by hand.
    needed: "{{ ['htcondor2'] + ([] if condor_monitor_python is match('/usr/bin/python3$') else __condor_monitor_wanted | map(attribute='needs')) }}"
    lacking: "{{ needed | intersect(__condor_monitor_missing.stdout_lines) | sort }}"
  ansible.builtin.assert:
    that: lacking | length == 0
    fail_msg: >-
      {{ condor_monitor_python }} lacks {{ lacking | join(', ') }}. Install what is missing (htcondor2
      comes with HTCondor 23.9 or newer, and with PyPI's htcondor), or set condor_monitor_python.
    quiet: true

- name: Check the folder of node_exporter's textfile collector
  when: condor_monitor_textfile_dir | length > 0
  ansible.builtin.stat:
    path: "{{ condor_monitor_textfile_dir }}"
    follow: true
  register: __condor_monitor_textfiles
  failed_when: false

- name: Require that folder
  when: condor_monitor_textfile_dir | length > 0
  ansible.builtin.assert:
    that: __condor_monitor_textfiles.stat.isdir | default(false)
    fail_msg: condor_monitor_textfile_dir ({{ condor_monitor_textfile_dir }}) is not a folder. Set up node_exporter first.
    quiet: true

# The master would restart a gangliad that cannot start, over and over.
- name: Check that gangliad can run
  when: condor_monitor_ganglia | bool
  ansible.builtin.shell: |
    for setting in GANGLIAD GANGLIA_CONFIG; do
      path=$(condor_config_val "$setting") || exit
      [ -e "$path" ] || { echo "$path ($setting) is missing: set up Ganglia first" >&2; exit 1; }
    done
    condor_config_val GANGLIAD_METRICS_CONFIG_DIR
  register: __condor_monitor_gangliad
  changed_when: false
  check_mode: false
