from singletable.adoption.workbench_model import convert
from singletable.cli.importing import converter_command

run = converter_command(convert, "A model exported as JSON.", "Convert a NoSQL Workbench model into a schema, once.")
