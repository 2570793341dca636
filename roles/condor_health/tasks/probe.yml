---
- name: Make folders
  ansible.builtin.file:
    path: "{{ item.path }}"
    state: directory
    owner: "{{ item.owner }}"
    group: "{{ item.group }}"
    mode: "{{ item.mode }}"
  loop: "{{ condor_health_node.folders }}"
  loop_control:
    label: "{{ item.path }}"

- name: Install the hooks for mdadm and smartd
  ansible.builtin.copy:
    src: "{{ role_path | dirname | dirname }}/files/hooks/{{ item }}"
    dest: "{{ condor_health_node.paths.hooks }}/{{ item }}"
    owner: root
    group: root
    mode: "0755"
  loop:
    - condor-health-mdadm-hook
    - condor-health-smartd-hook

- name: Install the service's unit
  ansible.builtin.template:
    src: condor-health.service.j2
    dest: "{{ condor_health_node.paths.unit }}"
    owner: root
    group: root
    mode: "0644"
  register: __condor_health_unit

- name: Install the site's plug-ins
  ansible.builtin.copy:
    src: "{{ item.value }}"
    dest: "{{ condor_health_node.paths.plugins }}/{{ item.key }}"
    owner: root
    group: root
    mode: "0755"
  loop: "{{ __condor_health_variables.request.plugins | dict2items }}"
  loop_control:
    label: "{{ item.key }}"
  register: __condor_health_plugins

- name: Install the program
  nodehealth.condor.zipapp:
    package: probes/condor_health
    interpreter: "{{ condor_health_node.python }} -I"
    dest: "{{ condor_health_node.paths.program }}"
    owner: root
    group: root
    validate: "{{ condor_health_node.python }} -I %s watch --help"
  register: __condor_health_program

- name: Install the probe's config
  ansible.builtin.template:
    src: config.json.j2
    dest: "{{ condor_health_node.paths.config }}"
    owner: root
    group: root
    mode: "0644"
    validate: "{{ condor_health_node.paths.program }} validate --on-node %s"
  register: __condor_health_config

# No handler: an interrupted run would lose it, and the gate must wait for the restart.
- name: Run the probe
  ansible.builtin.systemd_service:
    name: "{{ condor_health_node.paths.service }}"
    enabled: true
    state: "{{ 'restarted' if __condor_health_outdated else 'started' }}"
    daemon_reload: "{{ __condor_health_outdated }}"
  vars:
    __condor_health_outdated: >-
      {{ condor_health_node.restart_pending
         or [__condor_health_unit, __condor_health_plugins, __condor_health_program,
             __condor_health_config] | select('changed') | list | length > 0 }}
  when: condor_health_node.has_unit or not ansible_check_mode
