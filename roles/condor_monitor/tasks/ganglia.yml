---
- name: Give the metric definitions to gangliad
  vars:
    definitions: "{{ __condor_monitor_gangliad.stdout }}/50_node_health"
  block:
    - name: Record where the definitions go
      ansible.builtin.file:
        path: "{{ __condor_monitor_etc }}/ganglia-link"
        src: "{{ definitions }}"
        state: link
        force: true
        follow: false

    - name: Define the health metrics
      ansible.builtin.copy:
        src: ganglia-metrics
        dest: "{{ definitions }}"
        mode: "0644"
      notify: Reconfigure HTCondor for gangliad

- name: Run gangliad under the master
  ansible.builtin.copy:
    src: ganglia.config
    dest: "{{ __condor_monitor_ganglia_config }}"
    mode: "0644"
  notify: Reconfigure HTCondor for gangliad

- name: Require that no later config drops gangliad
  when: not ansible_check_mode
  ansible.builtin.shell: |
    case $(condor_config_val DAEMON_LIST) in *GANGLIAD*) exit ;; esac
    echo "DAEMON_LIST lacks GANGLIAD: add it where the list is set last" >&2
    condor_config_val -verbose DAEMON_LIST >&2
    exit 1
  changed_when: false
