"""Writes a file so that a crash or a full disk leaves the old one or the new one, never a part."""

import os
from contextlib import suppress


def write_atomically(path: str | os.PathLike[str], text: str, *, private: bool = False) -> None:
    """Writes UTF-8 with the text's own line ends, through a symlink. Raises OSError.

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
