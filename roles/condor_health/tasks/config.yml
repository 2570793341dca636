---
# The trial has validated this text with the site's config around it, and the reconfig does again.
- name: Install the gate in HTCondor's config
  ansible.builtin.template:
    src: gate.conf.j2
    dest: "{{ condor_health_node.gate.path }}"
    owner: root
    group: root
    mode: "0644"
  register: __condor_health_gate

- name: Reconfigure HTCondor, and see the verdict arrive
  nodehealth.condor.rollout_step:
    step: apply-gate
    request: "{{ __condor_health_variables.request }}"
    changed: "{{ __condor_health_gate is changed }}"
