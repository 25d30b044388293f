"""The lock file: JSON for a `Lock`. Standard library only. docs/lock-format.md describes the format."""

from singletable.lock.file import lock_text, read_layout, read_lock, write_lock

__all__ = ["lock_text", "read_layout", "read_lock", "write_lock"]
