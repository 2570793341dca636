---
- name: Verify each cluster's checks
  hosts: condor_execute
  gather_facts: false
  vars:
    in_gpu_cluster: "{{ 'gpu_cluster' in group_names }}"
  tasks:
    - name: Wait for the node to be open, with the gate in every slot
      nodehealth.condor.node_health:
        closed: false
        wait: 120
      register: health

    - name: Read the probe's config
      ansible.builtin.slurp:
        src: /etc/condor-health/config.json
      register: config

    - name: Assert that a cluster's layer changed only the keys that it names
      vars:
        checks: "{{ (config.content | b64decode | from_json).checks }}"
      ansible.builtin.assert:
        that:
          - checks.radar.path == '/proj/radar'
          - checks.radar.min_free_percent == (10 if in_gpu_cluster else 5)
          - ('auditd' in health.checks) != in_gpu_cluster

    - name: Assert that the default checks and the site's pass
      ansible.builtin.assert:
        that: health.checks[item].status == 'ok'
        quiet: true
      loop: [execute, chassis, radar, radar_mount, enough_memory]

- name: Verify that a cluster's own threshold is what closes its node
  hosts: condor_execute
  gather_facts: false
  tasks:
    - name: Leave 7% of the 16 MiB of /proj/radar free
      ansible.builtin.command:
        cmd: fallocate --length 15232KiB /proj/radar/data
        creates: /proj/radar/data

    - name: Wait for the GPU node to close
      nodehealth.condor.node_health:
        closed: true
        wait: 180
      when: "'gpu_cluster' in group_names"
      register: closed
      failed_when: closed is failed or '/proj/radar' not in closed.reason

    - name: Run a job on the other node, whose threshold is lower
      ansible.builtin.import_tasks: tasks/run_job.yml
      when: "'cpu_cluster' in group_names"

    - name: Free the space
      ansible.builtin.file:
        path: /proj/radar/data
        state: absent

    - name: Run a job on the GPU node, which has to reopen for it
      ansible.builtin.import_tasks: tasks/run_job.yml
      when: "'gpu_cluster' in group_names"
