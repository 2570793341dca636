---
ansible:
  env:
    GUEST_FOLDER: ${MOLECULE_EPHEMERAL_DIRECTORY}/guest
    PYTHONPATH: ${MOLECULE_PROJECT_DIRECTORY}/tests
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/.collections
    ANSIBLE_PIPELINING: "true"
    ANSIBLE_CALLBACK_RESULT_FORMAT: yaml
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory

prerun: false

scenario:
  test_sequence: [destroy, create, converge, verify, destroy]
  create_sequence: [create]
  converge_sequence: [create, converge]
  destroy_sequence: [destroy]
