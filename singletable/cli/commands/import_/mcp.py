from singletable.adoption.mcp_model import convert
from singletable.cli.importing import converter_command

run = converter_command(
    convert, "The modeller's schema.json.", "Convert the schema.json of AWS's DynamoDB MCP server into a schema, once."
)
