import os

import pytest

from singletable.base.files import write_atomically


def test_it_writes_through_a_symlink_and_keeps_permissions_and_line_ends(tmp_path):
    real, link = tmp_path / ("x" * 255), tmp_path / "link"
    real.write_text("old")
    real.chmod(0o640)
    link.symlink_to(real)
    write_atomically(link, "é\r\n")
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, "é\r\n".encode(), 0o640)
    write_atomically(real, "secret", private=True)
    assert real.stat().st_mode & 0o777 == 0o600


def test_a_failure_names_the_file_and_leaves_it_as_it_was(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "file"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space") as failure:
        write_atomically(path, "new")
    assert (failure.value.filename, path.read_text(), list(tmp_path.iterdir())) == (str(path), "old", [path])
