"""The lock file: JSON for a `Lock`. Standard library only. docs/lock-format.md describes the format."""

from singletable.lock.file import lock_text, parse_lock, read_layout, read_lock, replace_lock, write_lock

__all__ = ["lock_text", "parse_lock", "read_layout", "read_lock", "replace_lock", "write_lock"]
