"""Kept apart from the findings, so that the key builder can raise it without loading them."""


class InputError(ValueError):
    """A file, argument or table cannot be used. The message is one line that names the cause; the CLI exits with 2."""
