"""Each screen as text, which also shows that it can be read without colour.

After a change that is meant, run pytest with --snapshot-update and read the diff.
"""

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from app.driving import LARGE, RIGHT, SMALL, Student, studying
from grader.tui.welcome import WelcomeApp
from support import solution

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80", "160"])]


class TextFile(SingleFileSnapshotExtension):
    file_extension = "txt"
    _write_mode = WriteMode.TEXT


@pytest.fixture
def looks_right(snapshot):
    async def compare(student, name, *signs):
        await student.sees(*signs)
        shown = None
        while shown != student.screen:
            shown = student.screen
            await student.pilot.pause(0.04)
        assert shown == snapshot(name=name, extension_class=TextFile)

    return compare


async def test_welcome(course, size, looks_right):
    async with WelcomeApp(course, course).run_test(size=size) as pilot:
        await looks_right(Student(pilot), "welcome", "Create the workspace")


async def test_exercise(workspace, size, looks_right):
    path = workspace.module_path("double")
    path.write_text("def double(n):\n    print('n is', n)\n    return 6 / n\n")
    async with studying(workspace, size=size) as student:
        await looks_right(student, "home", "✗ zero")
        await student.press("enter", "h")
        await looks_right(student, "workbench", "0 of 2 checks pass", "Hint 1")
        await student.press("e")
        await looks_right(student, "editing", "Undo")
        await student.press("f1")
        await looks_right(student, "help", "esc closes")
        await student.press("escape", "escape", "x")
        await looks_right(student, "reset", "Start again?")
        await student.press("escape")
        path.write_text(RIGHT)
        await student.sees("All checks pass")
        await student.press("s")
        await looks_right(student, "solution", "return 2 * n", "return n + n")


async def test_quiz(workspace, size, looks_right):
    async with studying(workspace, "numbers", size) as student:
        await student.choose("three")
        await looks_right(student, "answered", "Three is odd")
        await student.press("enter", "1")
        await looks_right(student, "multiple", "[x]")
        await student.press("v")
        await looks_right(student, "review", "Score")
        await student.press("escape")
        await student.go_to("practice/drills")
        await student.press("1", "enter")
        await looks_right(student, "drill", "The answer is")


async def test_lab(bundled, size, looks_right):
    bundled.module_path("forward").write_text(solution("forward"))
    async with studying(bundled, "lab/forward", size) as student:
        await looks_right(student, "network", "gives the same", "10/142")
        await student.press("escape")
        await student.go_to("lab/depth")
        await looks_right(student, "depth", "not written yet")
        await student.search("draw a digit")
        await student.press("n", "n", "n")
        await looks_right(student, "digit", "Your network reads a 2")
        await student.search("solve xor")
        await looks_right(student, "xor", "of 4 right")
