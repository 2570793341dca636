---
galaxy_info:
  author: The nodehealth.condor contributors
  description: Run a job again on another machine when a node fails it, and keep epoch history.
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
      versions: [all]
dependencies: []
