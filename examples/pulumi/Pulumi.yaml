name: saas
description: The SaaS table, planned from its schema
runtime:
  name: python
  options:
    virtualenv: ../../.venv
