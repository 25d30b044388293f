from singletable.adoption.workbench_model import convert
from singletable.cli.drafting import converter_command

run = converter_command(convert, "A model exported as JSON.", "Convert a NoSQL Workbench model into a schema, once.")
