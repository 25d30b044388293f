"""Reads files within a limit, and writes them so that a crash leaves the old or the new one and writers take turns."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from singletable.base.errors import InputError

_WINDOWS_ATTEMPTS = 600


def read_limited(path: str | os.PathLike[str], most_bytes: int, what: str) -> bytes:
    """`what` names the file in an InputError."""
    try:
        with open(path, "rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {what}: {error.strerror}") from error
    if len(content) > most_bytes:
        raise InputError(f"{what} is larger than the limit of {most_bytes // 2**20} MB")
    return content


def write_atomically(path: str | os.PathLike[str], text: str, *, private: bool = False) -> None:
    """Writes UTF-8 with the text's own line ends, through a symlink. Raises OSError; a full disk leaves the old file.

    A file that exists keeps its permissions, unless `private` leaves it to its owner alone.
    """
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".singletable-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as file:
            if not private and os.path.exists(target):
                os.chmod(draft, os.stat(target).st_mode & 0o7777)
            # A lone surrogate becomes the escape that JSON reads back as it.
            file.write(text.encode(errors="backslashreplace"))
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error  # The draft's name would mislead.
    finally:
        with suppress(OSError):
            os.unlink(draft)


@contextmanager
def exclusively(path: str | os.PathLike[str]) -> Iterator[None]:
    """Keeps out others who ask for the same file, which need not exist. Raises OSError.

    The system lets go when a process ends, however it ends, so nothing is left behind to block the next.
    """
    handle = _hold(os.path.realpath(path))
    try:
        yield
    finally:
        os.close(handle)


if sys.platform == "win32":

    def _hold(target: str) -> int:
        # Windows cannot lock a folder, but it deletes a temporary file with its last handle.
        marker, flags = f"{target}.writing", os.O_CREAT | os.O_EXCL | os.O_RDWR | os.O_TEMPORARY
        for _ in range(_WINDOWS_ATTEMPTS):
            with suppress(FileExistsError, PermissionError):
                return os.open(marker, flags)
            time.sleep(0.05)
        return os.open(marker, flags)

else:

    def _hold(target: str) -> int:
        import fcntl

        # The folder is locked, since the file itself is replaced.
        handle = os.open(os.path.dirname(target), os.O_RDONLY)
        with suppress(OSError):  # Some network file systems have no locks, and must still be writable.
            fcntl.flock(handle, fcntl.LOCK_EX)
        return handle
