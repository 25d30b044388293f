"""A seeded team that edits a schema and deploys it, on the real planner, lock, guard, Keys and `migrate run`.

`python -m tests.guard.simulation 10000` runs that many histories. team.py says what counts as a fault.
"""
