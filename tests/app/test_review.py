"""Practice questions and the daily review, which never touch a mark."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from app.driving import RIGHT, SMALL, studying
from grader.errors import CourseError
from grader.quiz.practice import NEW_CARDS_A_DAY, due_cards, load_practice
from grader.workspace.progress import ProgressFile, cards_due
from support import COURSE, write_files

pytestmark = pytest.mark.anyio

PRACTICE = """format = 1

[[question]]
id = "odd"
lesson = "double"
text = "Can a double be odd?"
options = ["never", "sometimes"]
answer = "a"
explain = { a = "It divides by two.", b = "Try one." }

[[card]]
id = "halving"
lesson = "triple"
front = "What undoes doubling?"
back = "Halving does."
"""


@pytest.fixture
def wait(monkeypatch):
    """Puts the schedule's clock forward by some days."""
    clock = [datetime(2030, 1, 1, 12, tzinfo=UTC)]
    monkeypatch.setattr("grader.quiz.schedule.now", lambda: clock[-1])
    return lambda days: clock.append(clock[-1] + timedelta(days=days))


@pytest.fixture
def practice(course):
    return write_files(course.root, {"quizzes/practice/more.toml": PRACTICE})


async def test_what_was_missed_comes_back_the_next_day_with_recall_cards(workspace, wait):
    async with studying(workspace, "practice/review", SMALL) as student:
        await student.sees("Nothing is due today", "⏎ Done")
        await student.press("enter")
        await student.sees("Course")
        await student.search("drills")
        await student.press("1", "enter")
        await student.search("numbers")
        await student.choose("three")
    answers = (workspace.root / "answers.toml").read_bytes()
    wait(1)
    async with studying(workspace, size=SMALL) as student:
        await student.sees("3 due")
        await student.go_to("practice/review")
        await student.choose("four")
        await student.sees("✓ Right")
        await student.press("enter", "ctrl+g")
        await student.sees("What is twice", "The answer is")
        await student.press("enter", "3")
        await student.sees("Think of your answer")
        assert "Two twos" not in student.screen
        await student.press("enter", "enter")
        await student.sees("four", "Two twos.", "How did it go?")
        await student.press("4")
        await student.press(*"2*" + re.search(r"twice (\d+)", student.screen)[1], "enter", "enter")
        await student.sees("2 of 3 right at the first try", "is tomorrow", "0/11 points")
        await student.press("enter")
        await student.sees("Daily review")
        assert " due" not in student.screen
    assert (workspace.root / "answers.toml").read_bytes() == answers


def test_gaps_grow_with_each_right_answer_and_shrink_after_a_miss(workspace, practice, wait):
    def gap_after(rating):
        ProgressFile(workspace, pytest.fail).rate("practice/more/odd", rating)
        progress, days = ProgressFile(workspace, pytest.fail), 0
        while not cards_due(workspace, progress):
            wait(1)
            days += 1
        return days

    first, second, third, after_a_miss = map(gap_after, ["good", "good", "good", "again"])
    assert 1 <= first < second < third and after_a_miss < second


def test_new_cards_follow_finished_exercises_a_few_a_day(bundled, wait):
    progress = ProgressFile(bundled, pytest.fail)
    assert cards_due(bundled, progress) == []
    assert {card.lesson for card in due_cards(COURSE, [], ["he"], progress)} == {"he"}
    first = due_cards(COURSE, [], COURSE.exercises, progress)
    for card in first:
        progress.rate(card.id, "easy")
    assert len(first) == NEW_CARDS_A_DAY and not due_cards(COURSE, [], COURSE.exercises, progress)
    wait(1)
    second = due_cards(COURSE, [], COURSE.exercises, progress)
    assert len({card.id for card in first + second}) == 2 * NEW_CARDS_A_DAY


async def test_practice_questions_work_in_a_kit_and_record_no_answer(practice, kit):
    kit.module_path("double").write_text(RIGHT)
    async with studying(kit, size=SMALL) as student:
        await student.sees("1 due")
        await student.go_to("practice/questions")
        await student.choose("sometimes")
        await student.sees("Try one.", "Why ✓ is right: It divides by two.")
        await student.press("enter", "enter")
        await student.click_on("good")
        await student.sees("Can a double be odd?", "1 to go", "1/3 done")
    assert not (kit.root / "answers.toml").exists()


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('answer = "a"', 'answer = "z"', "odd: answer"),
        ('answer = "a"', "", "question odd, answer: is missing"),
        ("{ a =", "{ z =", "odd: explain"),
        ('"halving"', '"odd"', "odd: this id is used twice"),
        ('"triple"', '"nope"', "halving: lesson"),
    ],
)
def test_a_broken_practice_file_names_its_field(course, old, new, said):
    write_files(course.root, {"quizzes/practice/more.toml": PRACTICE.replace(old, new)})
    with pytest.raises(CourseError, match=rf"more\.toml: {said}"):
        load_practice(course)
