---
ansible:
  env:
    PYTHONPATH: ${MOLECULE_PROJECT_DIRECTORY}/tests
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/.collections
    ANSIBLE_CONNECTION_PLUGINS: ${MOLECULE_PROJECT_DIRECTORY}/tests/lab/connection_plugins
    ANSIBLE_PIPELINING: "true"
    ANSIBLE_CALLBACK_RESULT_FORMAT: yaml
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_EPHEMERAL_DIRECTORY}/pool

prerun: false

scenario:
  test_sequence: [destroy, create, converge, idempotence, verify, destroy]
  create_sequence: [create]
  converge_sequence: [create, converge]
  destroy_sequence: [destroy]
