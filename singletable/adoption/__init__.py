"""All that writes or edits a schema file."""
