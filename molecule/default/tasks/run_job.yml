---
- name: Submit a job for this node and wait for it to end
  ansible.builtin.shell:
    cmd: condor_submit - && condor_wait -wait 300 {{ inventory_hostname }}.log
    chdir: /home/alice
    stdin: |
      executable = /bin/true
      log = {{ inventory_hostname }}.log
      request_memory = 32
      request_disk = 64
      should_transfer_files = yes
      requirements = TARGET.Machine == "{{ inventory_hostname }}"
      queue
  delegate_to: "{{ groups.condor_manager | first }}"
  become: true
  become_user: alice
  changed_when: true
