import re
import tomllib

import pytest

from app.driving import SMALL, studying
from grader.course import load_course
from grader.workspace import create_workspace

pytestmark = pytest.mark.anyio


def saved(workspace):
    return tomllib.loads((workspace.root / "answers.toml").read_text())["numbers"]


async def test_each_kind_of_question_is_saved_as_it_is_answered(workspace):
    async with studying(workspace, "numbers", SMALL) as student:
        await student.sees("Which is [bold]even[/bold]?")
        await student.press("enter")
        assert not (workspace.root / "answers.toml").exists()
        await student.click_on("three")
        await student.sees("✗ Not right", "Three is odd.", "Why ✓ is right: Two twos.")
        assert saved(workspace) == {"even": "a"}
        await student.click_on("Next")
        await student.choose("eleven")
        await student.choose("seven")
        await student.press("enter")
        await student.sees("✓ Right")
        await student.press("enter", *"1,234", "enter")
        await student.sees("could be 1234 or 1.234")
        await student.press("ctrl+u", *"0,746", "enter", "enter")
        await student.sees("Score: 2 of 3 right (2/3 points)", "The right answer: four")
        await student.click_on("Doubling")
        await student.sees("To double a number")
        await student.press("escape")
        await student.sees("Your answers")
    assert saved(workspace) == {"even": "a", "primes": ["a", "c"], "share": 0.746}


async def test_it_resumes_and_a_retry_is_shown_but_never_changes_the_mark(workspace):
    (workspace.root / "answers.toml").write_text('[numbers]\neven = "c"\n')
    async with studying(workspace, "numbers") as student:
        await student.sees("Question 2 of 3")
        await student.press("v", "r")
        await student.sees("Question 1 of 3 · practice")
        await student.choose("four")
        await student.press("enter", "u", "y")
        await student.sees("Score: 0 of 3", "Right on a retry: 1", "↻  1")
        assert "Retry missed" not in student.screen
        await student.press("i")
        await student.sees("Question 1 of 3", "1 to go")
    async with studying(workspace, "numbers") as student:
        await student.sees("↻  1")
    assert saved(workspace) == {"even": "c"}


async def test_a_kit_reveals_nothing_and_lets_an_answer_change(kit):
    async with studying(kit, "numbers") as student:
        await student.choose("three")
        await student.sees("Saved.")
        assert not re.search("✓|✗|odd", student.screen)
        await student.press("v", "a")
        await student.sees("replaces the one you gave")
        await student.choose("five")
        await student.until(lambda: saved(kit) == {"even": "c"})


async def test_damaged_answers_are_left_alone_or_set_aside_whole(workspace):
    path, damaged = workspace.root / "answers.toml", "[numbers]\0\0"
    path.write_text(damaged)
    async with studying(workspace, "numbers") as student:
        await student.sees("can't be read", "not plain text")
        await student.press("escape")
        await student.until(lambda: "! answers.toml is not plain text" in student.screen)
        assert path.read_text() == damaged
        await student.press("enter", "y")
        await student.sees("Question 1 of 3")
    assert [path.read_text() for path in (workspace.state / "backups").iterdir()] == [damaged]


async def test_drills_go_on_with_fresh_numbers_and_show_the_working(workspace):
    def number():
        return int(re.search(r"twice (\d+)", student.screen)[1])

    async with studying(workspace, "practice/drills", SMALL) as student:
        await student.sees("What is twice")
        first = number()
        await student.press(*f" {2 * first},0", "enter")
        await student.sees("✓ Right", f"{first} + {first} = {2 * first}", "streak 1")
        await student.press("enter")
        second = number()
        assert second != first
        await student.press(*f"{second}+2", "enter")
        await student.sees("✗ Not right", "That adds two.", "1 of 2 right · streak 0 · best 1")
    assert not (workspace.root / "answers.toml").exists()


async def test_a_course_that_is_only_a_quiz(tmp_path, course):
    manifest = 'format = 1\nid = "q"\ntitle = "Q"\nquiz = [{ id = "numbers", points = 3 }]\n'
    (course.root / "exercises/course.toml").write_text(manifest)
    quiz = course.root / "quizzes/numbers.toml"
    quiz.write_text(quiz.read_text().replace('lesson = "double"\n', ""))
    workspace = create_workspace(tmp_path / "only", load_course(course.root))
    async with studying(workspace, "practice/drills") as student:
        await student.sees("doubles.toml: lesson")
        await student.go_to("numbers")
        await student.choose("four")
        await student.sees("1/3 points")
