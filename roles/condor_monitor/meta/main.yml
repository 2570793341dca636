---
galaxy_info:
  author: The nodehealth.condor contributors
  description: Install condor-health-pool, its report page, and feeds for Prometheus and Ganglia.
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
      versions: [all]
dependencies: []
