"""Reads ElectroDB models: the keys that the library writes, and the key conditions that it sends."""
