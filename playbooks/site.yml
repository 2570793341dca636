---
# A mistake in any cluster's variables stops the run here, before the first batch changes.
- name: Validate every node's variables
  hosts: condor_execute
  gather_facts: false
  tasks:
    - name: Validate the variables
      ansible.builtin.import_role:
        name: nodehealth.condor.condor_health
        tasks_from: variables

- name: Roll out the health probe
  hosts: condor_execute
  gather_facts: false
  become: true
  serial: >-
    {{ groups.condor_execute | default([]) | map('extract', hostvars)
       | selectattr('__condor_health_variables', 'defined')
       | map(attribute='__condor_health_variables.batches') | first | default(1) }}
  roles:
    - nodehealth.condor.condor_health
