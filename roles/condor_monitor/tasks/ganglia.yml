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
