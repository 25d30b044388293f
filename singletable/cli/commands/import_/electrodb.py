"""`singletable import electrodb`."""

from singletable.cli.importing import library_command

run = library_command("electrodb", "Write a schema whose entities are ElectroDB's, or bring its models up to date.")
