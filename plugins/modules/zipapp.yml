---
DOCUMENTATION:
  module: zipapp
  short_description: Build one of the collection's programs and copy it to a host (internal)
  version_added: 0.1.0
  description:
    - Packs Python packages into one executable file on the controller, and copies it to the host.
      The same sources always give the same bytes.
    - All other options go to M(ansible.builtin.copy).
    - Only the collection's roles may use it; it changes between releases.
  author: The nodehealth.condor contributors (!UNKNOWN)
  options:
    package:
      description: The package whose C(__main__.py) is the program, as a path under C(files/).
      type: str
      required: true
    include:
      description: Further packages that the program imports, as paths under C(files/).
      type: list
      elements: str
      default: []
    interpreter:
      description: The command in the program's first line.
      type: str
      default: /usr/bin/python3 -I
    dest:
      description: Where the program goes on the host.
      type: path
      required: true
    mode:
      description: The program's permissions.
      type: raw
      default: "0755"

EXAMPLES: |
  - name: Install the probe
    nodehealth.condor.zipapp:
      package: probes/condor_health
      dest: /usr/local/bin/condor-health

RETURN:
  dest:
    description: The program's path on the host.
    returned: success
    type: str
