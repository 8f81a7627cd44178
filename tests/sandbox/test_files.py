"""Saving survives Windows' file locks, and tells a redirected stream from any other link."""

import os
import threading
from pathlib import Path

import pytest

from grader import files
from grader.files import write_atomically


@pytest.fixture
def held(tmp_path, monkeypatch):
    """An open file. Other systems are made to refuse to replace it, as Windows does."""
    path = tmp_path / "he.py"
    path.write_text("old")
    replace = os.replace

    def replace_unless_open(source, target):
        if not reader.closed:
            raise PermissionError(13, "Access is denied", str(source))
        replace(source, target)

    if os.name != "nt":
        monkeypatch.setattr(os, "replace", replace_unless_open)
        monkeypatch.setattr(files, "_LOCKED_SECONDS", 2.0)
    with path.open() as reader:
        yield path, reader


def test_a_save_waits_for_a_reader(held):
    path, reader = held
    threading.Timer(0.1, reader.close).start()
    write_atomically(path, "new")
    assert path.read_text() == "new"


def test_a_file_that_stays_locked_is_named_and_left_whole(held, monkeypatch):
    path, _ = held
    monkeypatch.setattr(files, "_LOCKED_SECONDS", 0.05)
    with pytest.raises(PermissionError) as caught:
        write_atomically(path, "new")
    assert caught.value.filename == str(path)
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [("he.py", "old")]


@pytest.mark.skipif(os.name == "nt", reason="has no /dev/fd")
def test_a_stream_that_goes_to_a_file_is_written_and_another_link_is_not_followed(tmp_path):
    (tmp_path / "link").symlink_to("out")
    with (tmp_path / "out").open("w") as redirected:
        write_atomically(Path(f"/dev/fd/{redirected.fileno()}"), "report")
    write_atomically(tmp_path / "link", "other")
    assert [(tmp_path / name).read_text() for name in ("out", "link")] == ["report", "other"]
