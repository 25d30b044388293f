"""YAML and JSON files, read with their lines and edited in place."""
