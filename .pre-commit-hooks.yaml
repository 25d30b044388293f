# Both take their files in `args`, and run on every commit: a schema also depends on its lock and its imported models.
- id: singletable-check
  name: singletable check
  description: Proves a schema's keys safe, and checks it against its lock.
  entry: singletable check
  language: python
  pass_filenames: false
  always_run: true

- id: singletable-drift
  name: singletable drift
  description: Checks a schema, and that the table in a template is what its entities need.
  entry: singletable drift
  language: python
  pass_filenames: false
  always_run: true
