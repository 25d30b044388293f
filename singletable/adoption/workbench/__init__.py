"""Converts a NoSQL Workbench model, once, into a schema of our own whose templates and types fit its sample rows."""
