---
galaxy_info:
  author: The nodehealth.condor contributors
  description: Close an HTCondor execute node while it is sick
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
    - name: EL
dependencies: []
