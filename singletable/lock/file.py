"""Reads and writes lock files."""

import json
import os
from typing import Any

from singletable.base.errors import InputError
from singletable.base.files import exclusively, read_limited, write_atomically
from singletable.lock.codec import Document, FormatError, damaged
from singletable.lock.lock_format import decode_layout, decode_lock, encode_lock
from singletable.model.layout import Layout
from singletable.model.lock import FORMAT_VERSION, Lock

MAX_BYTES = 64 * 1024 * 1024


class EditedLockError(InputError):
    """A lock whose content is not what its checksum says."""


def read_lock(path: str | os.PathLike[str], *, verify: bool = True) -> Lock:
    """The whole lock, checked. Raises InputError; with `verify`, also for one that was edited or merged."""
    source = os.fspath(path)
    return parse_lock(read_limited(path, MAX_BYTES, f"the lock {source}"), source, verify=verify)


def parse_lock(text: str | bytes, source: str = "text", *, verify: bool = True) -> Lock:
    """`source` names the text in an InputError."""
    from singletable.lock.history import checksum

    document = _document(text, source)
    lock = decode_lock(document, source)
    if (
        verify
        and (lock.format_version > 1 or "checksum" in document)
        and document.get("checksum") != checksum(document)
    ):
        raise EditedLockError(f"the lock {source} was edited or merged: restore it, then run `singletable lock`")
    return lock


def read_layout(path: str | os.PathLike[str]) -> Layout:
    """The layout in force. Each entity and pattern is decoded, and may raise InputError, when it is first used."""
    source = os.fspath(path)
    return decode_layout(_document(read_limited(path, MAX_BYTES, f"the lock {source}"), source), source)


def lock_text(lock: Lock) -> str:
    from singletable.lock.pretty import pretty  # Readers do without it, for short cold starts.

    return pretty(encode_lock(lock))


def write_lock(path: str | os.PathLike[str], lock: Lock) -> None:
    """Replaces the file in one step, through a symlink and with its permissions. Raises InputError."""
    text = lock_text(lock)
    # A lock that does not open would be worse than the one that it replaces.
    parse_lock(text, f"meant for {os.fspath(path)}")
    try:
        write_atomically(path, text)
    except OSError as error:
        raise InputError(f"cannot write the lock {os.fspath(path)}: {error.strerror}") from error


def replace_lock(path: str | os.PathLike[str], before: Lock | None, after: Lock) -> None:
    """Writes `after`, unless another run has put something else in the place of `before`. Raises InputError."""
    try:
        with exclusively(path):
            found = read_lock(path, verify=False) if os.path.exists(path) else None
            if found == before:
                write_lock(path, after)
            elif found is None or lock_text(found) != lock_text(after):
                raise InputError(
                    f"{os.fspath(path)} changed while this command ran, and is left as it is now; run the command again"
                )
    except OSError as error:
        raise InputError(f"cannot write the lock {os.fspath(path)}: {error.strerror}") from error


def _document(text: str | bytes, path: str) -> Document:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise _syntax_error(path, error) from None
    except UnicodeDecodeError:
        raise damaged(path, "it is not UTF-8 text") from None
    except RecursionError:
        raise damaged(path, "it is nested too deeply") from None
    except ValueError as error:
        raise damaged(path, str(error)) from None
    version = document.get("format_version") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError(f"{path} is not a singletable lock: it has no valid format_version")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has the newer lock format {version}, and this release reads format {FORMAT_VERSION}: "
            "upgrade singletable"
        )
    return dict(document)


def _without_repeats(pairs: list[tuple[str, Any]]) -> Document:
    members = dict(pairs)
    if len(members) < len(pairs):
        names = sorted(name for name, _ in pairs)
        repeated = next(name for position, name in enumerate(names) if name == names[position + 1])
        raise FormatError(f"{repeated!r} stands twice in one object")
    return members


def _syntax_error(path: str, error: json.JSONDecodeError) -> InputError:
    text = error.doc
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            return InputError(
                f"the lock {path} has merge conflict markers at line {number}: "
                f"take the side that is deployed, whole (`git checkout BRANCH -- {path}`), "
                "then run `singletable lock` on the merged schema"
            )
    if not text.strip():
        return damaged(path, "it is empty")
    if error.msg != "Extra data" and not text.endswith(("\n}\n", "\n}\r\n")) and "\n" not in text[error.pos :].strip():
        return damaged(path, f"it is truncated at line {error.lineno}")
    return damaged(path, f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})")
