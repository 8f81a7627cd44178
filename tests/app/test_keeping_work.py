"""Crashes, second apps, full disks and damaged files lose no code and no answer."""

import json
import queue
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from app.driving import RIGHT, WRONG, studying
from grader.workspace import Workspace
from grader.workspace.answers import AnswerSheet, DamagedAnswers
from grader.workspace.editing import ChangedOnDisk, OpenModule
from grader.workspace.live import Checked, LiveChecker
from grader.workspace.progress import ProgressFile
from grader.workspace.watching import WatchedFiles
from support import COURSE, write_files


@contextmanager
def no_room():
    """The kernel refuses every write to a file, as it does on a full disk."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.anyio
async def test_a_full_disk_keeps_the_old_files_and_the_typed_text(workspace):
    module, answers = workspace.module_path("double"), workspace.root / "answers.toml"
    module.write_text(WRONG)
    answers.write_text("[numbers]\nshare = 1\n")
    async with studying(workspace, "double") as student:
        await student.sees("1 of 2 checks pass")
        with no_room():
            await student.press("e", "f7")
            await student.paste(RIGHT)
            await student.press("escape", "escape")
            await student.sees("double.py was not saved")
            await student.go_to("numbers")
            await student.choose("four")
            await student.sees("Your answer was not saved")
            assert "✓ Right" not in student.screen
            await student.press("ctrl+q")
            await student.sees("Quit anyway", "double.py could not be saved")
            assert "Your answer was not saved" not in student.screen
        assert (module.read_text(), answers.read_text()) == (WRONG, "[numbers]\nshare = 1\n")
        await student.press("escape", "ctrl+q")
    assert module.read_text() == RIGHT


def test_answers_from_many_apps_at_once_are_all_kept(bundled):
    (quiz,) = COURSE.quizzes.values()

    def record(question):
        return AnswerSheet(bundled).record(quiz, {question.id: "a"}, replace=False)

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(record, quiz.questions * 2)) == 12
    assert len(AnswerSheet(bundled).read(quiz)) == 12


def test_a_hand_written_sheet_keeps_its_comments_and_spelling(workspace):
    path, quiz = workspace.root / "answers.toml", workspace.course.quizzes["numbers"]
    path.write_bytes(
        b'\xef\xbb\xbf# mine\r\n[Numbers]\r\nEVEN = "A" # unsure\r\n[old]\r\nq = 1\r\n'
    )
    AnswerSheet(workspace).record(quiz, {"even": "b", "share": 0.5}, replace=True)
    assert AnswerSheet(workspace).read(quiz) == {"even": "b", "share": 0.5}
    for kept in ("# mine", 'EVEN = "b" # unsure', "[old]\nq = 1"):
        assert kept in path.read_text()


@pytest.mark.parametrize("content", [b"PK\3\4\0\0", b"#" * 70_000], ids=["binary", "huge"])
def test_a_damaged_sheet_is_never_written_to(workspace, content):
    path, quiz = workspace.root / "answers.toml", workspace.course.quizzes["numbers"]
    path.write_bytes(content)
    with pytest.raises(DamagedAnswers, match=r"answers\.toml"):
        AnswerSheet(workspace).record(quiz, {"even": "b"}, replace=True)
    assert path.read_bytes() == content


def test_two_apps_merge_their_progress(workspace):
    first, second = (ProgressFile(workspace, pytest.fail) for _ in range(2))
    first.update(lambda progress: progress.hints.update(double=1))
    second.update(lambda progress: progress.hints.update(triple=2))
    first.save()
    second.save()
    assert ProgressFile(workspace, pytest.fail).now.hints == {"double": 1, "triple": 2}


@pytest.mark.anyio
@pytest.mark.parametrize("content", ['{"format": 1, "hi', '{"format": 1, "hints": 3}'])
async def test_damaged_progress_is_set_aside_with_a_message(workspace, content):
    (workspace.state / "progress.json").write_text(content)
    workspace.module_path("double").write_text(RIGHT)
    async with studying(workspace) as student:
        await student.sees("damaged", "4/11 points")
    assert [path.read_text() for path in (workspace.state / "backups").iterdir()] == [content]
    assert json.loads((workspace.state / "progress.json").read_text())["format"] == 1


def test_progress_from_a_newer_grader_is_left_alone(workspace):
    path, warnings = workspace.state / "progress.json", []
    path.write_text('{"format": 2}')
    progress = ProgressFile(workspace, warnings.append)
    progress.update(lambda now: now.hints.update(double=1))
    progress.save()
    assert path.read_text() == '{"format": 2}'
    assert len(warnings) == 1 and "newer" in warnings[0]


def test_the_second_of_two_editors_does_not_overwrite_the_first(workspace):
    first, second = (OpenModule(workspace, "double") for _ in range(2))
    first.edit(RIGHT)
    second.edit(WRONG)
    first.save()
    with pytest.raises(ChangedOnDisk):
        second.save()
    assert first.path.read_text() == RIGHT


def test_a_draft_of_a_file_that_has_since_changed_goes_to_the_backups(workspace):
    OpenModule(workspace, "double").edit(WRONG)
    workspace.module_path("double").write_text(RIGHT)
    module = OpenModule(workspace, "double")
    assert "backups" in module.recover() and module.text == RIGHT
    assert [path.read_text() for path in (workspace.state / "backups").iterdir()] == [WRONG]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_files_encoding_and_line_ends_are_kept(workspace, encoding):
    workspace.module_path("double").write_bytes("a = 1  # José\r\n".encode(encoding))
    module = OpenModule(workspace, "double")
    module.edit(module.text + "b = 2\n")
    module.save()
    assert module.path.read_bytes() == "a = 1  # José\r\nb = 2\r\n".encode(encoding)
    module.edit(module.text + "# σ\n")
    module.save()
    assert OpenModule(workspace, "double").text == "a = 1  # José\nb = 2\n# σ\n"


@pytest.mark.anyio
@pytest.mark.parametrize("content", [b"# \x1b[2J\x0c\n", b"#\0 \0"])
async def test_a_file_that_the_editor_would_garble_is_read_only(workspace, content):
    workspace.module_path("double").write_bytes(content)
    async with studying(workspace, "double") as student:
        await student.press("e", *"axy", "enter", "ctrl+s", "escape")
        await student.sees("read-only")
        assert "\x1b" not in student.screen
    assert workspace.module_path("double").read_bytes() == content


def test_a_save_that_sends_no_event_rechecks_the_modules_that_import_it(tmp_path, workspace):
    # A write through a hard link in another folder raises no event in the watched one.
    (tmp_path / "link.py").hardlink_to(workspace.module_path("double"))
    triple = "from double import (\n    double,\n)\ndef triple(n):\n    return double(n) + n\n"
    workspace.module_path("triple").write_text(triple)
    events = queue.Queue()

    def next_result():
        while not isinstance(event := events.get(timeout=60), Checked):
            pass
        return event.result

    with closing(LiveChecker(workspace, events.put, 0, ["triple"])) as checker:
        checker.start()
        assert next_result().status == "failed"
        (tmp_path / "link.py").write_text(RIGHT)
        while next_result().status != "passed":  # the file is empty for a moment
            pass


def test_a_save_reads_one_file_where_that_gives_the_same_as_reading_all(workspace, monkeypatch):
    write_files(workspace.root, {"exercises/tools/__init__.py": "two = 2\n"})
    watched, own_files, listings = WatchedFiles(workspace), Workspace.own_files, []
    watched.read()
    monkeypatch.setattr(Workspace, "own_files", lambda self: listings.append(1) or own_files(self))
    for name, text, reads_all in [
        ("double", WRONG, False),
        ("double", "def double(:\n", False),
        ("triple", "", False),
        ("double", "\0", True),
        ("double", RIGHT, True),
        ("triple", "from tools import two\n", True),
        ("triple", RIGHT, True),
        ("double", None, True),
        ("double", WRONG, True),
        ("mine", RIGHT, True),
        ("double", "", True),
    ]:
        path = workspace.module_path(name)
        path.unlink() if text is None else path.write_text(text)
        listings.clear()
        found = watched.read([str(path)])
        assert bool(listings) == reads_all, text
        assert found == workspace.submission(), text
