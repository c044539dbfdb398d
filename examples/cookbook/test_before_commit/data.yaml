config:
  roles: {"*": {}}
  test_command: make test
