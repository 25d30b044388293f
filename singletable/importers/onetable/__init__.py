"""Reads a OneTable schema: the keys that its value templates give, and the indexes that each model is in."""
