description: DynamoDB tables match their schemas, and can be recovered
version: 0.1.0
runtime:
  name: python
  options:
    virtualenv: ../../.venv
