"""`singletable import onetable`."""

from singletable.cli.importing import library_command

run = library_command("onetable", "Write a schema whose entities are OneTable's, or bring its models up to date.")
