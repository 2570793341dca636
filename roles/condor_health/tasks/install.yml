---
- name: Install the probe and the gate
  vars:
    __condor_health_plan: "{{ condor_health_node }}"
  block:
    - name: Record the node's earlier state
      ansible.builtin.include_tasks: record.yml
      when: condor_health_node.record_outdated

    - name: Give the probe access to hardware
      ansible.builtin.import_tasks: ipmi.yml

    - name: Install the probe
      ansible.builtin.import_tasks: probe.yml

    - name: Gate HTCondor on its verdict
      ansible.builtin.import_tasks: config.yml

    - name: Withdraw what the earlier probe needed
      ansible.builtin.include_tasks: withdraw.yml
      when: condor_health_node.withdraws
  rescue:
    - name: Lift the gate if it would close a healthy node
      nodehealth.condor.rollout_step:
        step: rescue
        request: "{{ __condor_health_variables.request }}"
      when: not condor_health_node.was_closed

    - name: Fail this node
      ansible.builtin.fail:
        msg: "{{ ansible_failed_task.name }}: {{ ansible_failed_result.msg | default('failed') }}"

- name: Verify the node
  ansible.builtin.import_tasks: verify.yml
