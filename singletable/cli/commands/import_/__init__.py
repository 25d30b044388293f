"""Make a schema from entities that are defined elsewhere."""

from singletable.cli.importing import library_command
from singletable.model.libraries import LIBRARIES

COMMANDS = {name: library_command(name) for name in LIBRARIES}
