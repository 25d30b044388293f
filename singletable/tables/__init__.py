"""Reads physical tables from templates, state files and AWS."""
