"""Writes a plan in the form that another tool takes."""
