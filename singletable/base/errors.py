"""Kept apart from the findings, so that the key builder can raise it without loading them."""


class InputError(ValueError):
    """The error for an unusable file, argument or table. Its one line names the cause; the CLI exits with 2."""
