---
# The order keeps an interrupted run harmless: the gate comes after the probe, and goes before it.
- name: Validate the variables and try new checks
  ansible.builtin.import_tasks: preflight.yml

- name: Install
  ansible.builtin.include_tasks: install.yml
  when: condor_health_node.state == "present"

- name: Stop if the running probes close more nodes than the trial foretold # noqa: run-once[task]
  nodehealth.condor.judge_batch:
    verified: true
  run_once: true
  register: __condor_health_batch

# It only advises, and a failure under run_once would fail the whole batch.
- name: Look for the attributes of applies_to in the queued jobs # noqa: run-once[task]
  nodehealth.condor.rollout_step:
    step: ask-queues
    request: "{{ __condor_health_variables.request }}"
    subjects: "{{ __condor_health_batch.job_attributes }}"
  run_once: true
  failed_when: false
  ignore_unreachable: true
  when: __condor_health_batch.job_attributes | default([]) | length > 0

- name: Set or restore errors=panic
  ansible.builtin.include_tasks: errors_panic.yml
  when: condor_health_node.errors_panic | length > 0 or condor_health_node.errors_panic_recorded

- name: Remove
  ansible.builtin.include_tasks: remove.yml
  when: condor_health_node.state == "absent"
