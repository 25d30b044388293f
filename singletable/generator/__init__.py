"""Writes the module of the typed client: classes and signatures over `singletable.client`, and the lock."""
