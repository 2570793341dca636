---
- name: Read the variables
  ansible.builtin.import_tasks: variables.yml

- name: Survey the node
  nodehealth.condor.rollout_step:
    step: survey
    request: "{{ __condor_health_variables.request }}"
  register: __condor_health_survey

- name: Stop if the checks do not fit the node
  ansible.builtin.fail:
    msg: "{{ __condor_health_survey.problems }}"
  when: __condor_health_survey.problems | length > 0
  any_errors_fatal: true

- name: Install missing packages
  ansible.builtin.include_tasks: packages.yml
  vars:
    __condor_health_plan: "{{ __condor_health_survey.plan }}"
  when: __condor_health_survey.plan.packages | length > 0

- name: Try the gate and new checks, without enforcing them
  nodehealth.condor.rollout_step:
    step: trial
    request: "{{ __condor_health_variables.request }}"
    gate: "{{ lookup('ansible.builtin.template', 'gate.conf.j2') }}"
  vars:
    __condor_health_plan: "{{ __condor_health_survey.plan }}"
  register: __condor_health_tried
  when: __condor_health_survey.plan.state == "present"

- name: Keep the plan
  ansible.builtin.set_fact:
    condor_health_node: "{{ __condor_health_tried.plan | default(__condor_health_survey.plan) }}"
    __condor_health_trial: "{{ __condor_health_tried.trial | default(none) }}"

- name: Stop if new checks would close too many nodes # noqa: run-once[task]
  nodehealth.condor.judge_batch:
  run_once: true
