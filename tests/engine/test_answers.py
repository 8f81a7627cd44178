"""answers.toml as people write it."""

import pytest

from grader.course import Question, Quiz
from grader.course.answers import read_number
from grader.quiz.scoring import score_quiz

QUIZ = Quiz(
    id="mixed",
    title="Mixed",
    points=3,
    questions=[
        Question(id="q1", text="One?", options=["x", "y"]),
        Question(id="q2", text="Several?", kind="multiple", options=["x", "y", "z"]),
        Question(id="q3", text="How much?", kind="numeric", tolerance=0.001),
    ],
)
KEY = {"q1": "b", "q2": ["a", "c"], "q3": 0.746}
CLEAN = '[mixed]\nq1 = "b"\nq2 = ["a", "c"]\nq3 = 0.746\n'


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        "[mixed]\rq1\N{NO-BREAK SPACE}= “b” # sure\rq2 = a, C\rq3 = 0.746".encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        b'[Mixed]\nQ1 = " B) "\nq2 = "c, A"\nq3 = "0,747"\nq9 = "a"',
    ],
)
def test_what_is_meant_is_read(content):
    assert score_quiz(QUIZ, KEY, content).score == 3


@pytest.mark.parametrize(
    ("old", "new"),
    [('"b"', '"a"'), ('"b"', '["a", "b"]'), ('"a", ', ""), ('"a", ', '"a", "b", '), ("746", "748")],
)
def test_a_wrong_or_hedged_answer_costs_its_question(old, new):
    assert score_quiz(QUIZ, KEY, CLEAN.replace(old, new).encode()).score == 2


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("0,746", 0.746),
        (" .746 ", 0.746),
        ("235 146", 235146),
        ("1,234,567", 1234567),
        ("−1/8", -0.125),
    ],
)
def test_numbers_as_they_are_typed(text, number):
    assert read_number(text) == number


@pytest.mark.parametrize("text", ["1,234", "nan", "", "1/0", "1.2.3"])
def test_what_is_no_number_or_is_ambiguous_is_refused(text):
    with pytest.raises(ValueError, match=r"could be|not a number|by zero"):
        read_number(text)
