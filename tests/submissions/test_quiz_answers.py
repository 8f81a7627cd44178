"""Quiz answers are read wherever a person would find them plain, and typed ones are never lost."""

import inspect
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bridge.classroom import NAME
from grader.course.answers import PORTABLE, assigned_values, read_written
from grader.quiz.scoring import score_quiz
from grader.quiz.sheet import Sheet, sheet_text
from grader.workspace.answers import AnswerSheet, DamagedAnswers
from grader.workspace.creation import create_workspace
from submissions.samples import KEY, LETTERS, STUBS, untouched
from support import COURSE

QUIZ = COURSE.quizzes[NAME]


def each(form):
    return "".join(
        form.format(id=q.id, n=n, a=LETTERS[q.id], A=LETTERS[q.id].upper(), question=q.text,
                    option=q.option(LETTERS[q.id]))
        for n, q in enumerate(QUIZ.questions, start=1)
    )  # fmt: skip


PLAIN = {
    "a line twice": KEY + 'q1 = "c"\n',
    "a blank twin": KEY + 'q1 = ""\n',
    "an unclosed quote": KEY.replace('"a"', '"a', 1),
    "a name": f"Ada Lovelace, 12 March\n{KEY}",
    "German quotes": KEY.replace('"c"', "„c“"),
    "no heading": KEY.replace(f"[{NAME}]", ""),
    "a mistyped heading": KEY.replace(NAME, "feedfoward"),
    "an unclosed heading": KEY.replace("]", ""),
    "the title": KEY.replace(NAME, QUIZ.title),
    "a fence": f"```toml\n{KEY}```\n",
    "UTF-16": KEY.encode("utf-16"),
    "cp1252": f"# réponses\n{KEY}".encode("cp1252"),
    "JSON": json.dumps({NAME: LETTERS}),
    "broken JSON": json.dumps({NAME: LETTERS}, indent=1)[:-1],
    "one line": each("{id}={a}, "),
    "YAML": f"{NAME}:\n" + each("  {id}: {a}\n"),
    "numbered": each("{n}. {A}\n"),
    "dashes": each("Question {n} - ({a})\n"),
    "CSV": "question,answer\n" + each("{id},{a}\n"),
    "a table": each("| {id} | **{a}** |\n"),
    "variables": each(NAME + "_{id} = '{a}'\n"),
    "the options' text": each('{id} = "{option}"\n'),
    "letter and text": each("{id}: {A}) {option}\n"),
    "with reasons": each("{id}: {a}, because a layer's lesson says so\n"),
    "under the questions": each("{n}. {question}\nAnswer: {a}\n\n"),
}


@pytest.mark.parametrize("case", PLAIN)
def test_every_answer_that_is_plain_counts(mark, case):
    assert mark(**{"answers.toml": PLAIN[case]}).score == 12


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("q12 =", None),
        ('q12 = "b"\nq12 = "a"', "gives q12 twice"),
        ('q12 = "b or a"', "q12 can't be read"),
        ("q12 = b. Add more hidden layers", "q12 can't be read"),
        ("q21 = b", "line 13: `q21 = b` was not read"),
        ('# q12 = "b"', None),
    ],
)
def test_one_bad_line_costs_one_answer_and_is_told(mark, line, told):
    result = mark(**{"answers.toml": KEY.replace('q12 = "b"', line)})
    assert result.score == 11
    assert told in result.notes[0] if told else not result.notes


@pytest.mark.parametrize("sheet", ['name = "Ada"\nq1 = ""', 'q1 = "a"', 'q1 = "a, c"', 'q1 = "z"'])
def test_answers_that_are_read_and_wrong_are_a_zero(mark, sheet):
    assert mark(**STUBS, **{"answers.toml": sheet}).score == 0


@pytest.mark.parametrize("sheet", ["#" * 70_000, "a = " + "[" * 5000 + "1", "q1 = the third"])
def test_answers_that_cannot_be_read_are_not(mark, sheet):
    assert "answers.toml" in mark(**STUBS, **{"answers.toml": sheet}).message


def test_answers_under_no_heading_count_for_neither_of_two_quizzes():
    other = QUIZ.model_copy(update={"id": "other", "title": "Other"})
    sheet = Sheet(b'q1 = "c"\n[other]\nq2 = "a"', [QUIZ, other])
    scores = [score_quiz(quiz, LETTERS, sheet.for_marking()).score for quiz in (QUIZ, other)]
    assert scores == [0, 1]
    assert f"put one of [{NAME}], [other] above it" in sheet.doubts[NAME]


@pytest.mark.parametrize(
    ("cell", "question"),
    [
        ('feedforward_q1: str = "c"', "q1"),
        ('feedforward_q2 = "a"; print(feedforward_q2)', "q2"),
        ('print("it\'s"); feedforward_q2 = "a"  # or "b"', "q2"),
        ('feedforward_q1 = "option c"', "q1"),
        ('feedforward_q9 = "D. The neurons…"', "q9"),
        ('feedforward_q1 = "(5, 100)"', "q1"),
        ("feedforward_q1 = (5,100)", "q1"),
        ("feedforward_q4 = b", "q4"),
        ('feedforward_q4 = feedforward_q3 = ["b"]', "q4"),
        ('feedforward_q1 = (\n    "c"\n)', "q1"),
        ('feedforward_q1 = """c"""\n"""\nfeedforward_q1 = "a"\n"""', "q1"),
    ],
)
def test_the_marker_and_the_code_copied_for_validate_read_a_cell_alike(mark, cell, question):
    assert mark(untouched().add(cell)).score == 1
    copied = {}
    exec("\n".join(["import math, re", *map(inspect.getsource, PORTABLE)]), copied)
    written = copied["assigned_values"](cell)[f"{NAME}_{question}"]
    (asked,) = (each for each in QUIZ.questions if each.id == question)
    assert copied["read_written"](written, asked.kind, asked.options) == LETTERS[question]


@pytest.mark.parametrize(
    "change",
    [
        {"cell_type": "markdown", "source": 'feedforward_q1 = "c"  # one letter'},
        {"cell_type": "raw", "source": 'feedforward_q1 = "c"'},
        {"source": '"c"'},
        {"source": 'q1 = "c"'},
        {"source": 'feedforward_q1 == "c"'},
    ],
)
def test_a_questions_own_cell_answers_it_in_any_form(mark, change):
    work = untouched()
    work.cell(f"choice-{NAME}_q1").update(change)
    assert mark(work).score == 1


@pytest.mark.parametrize(
    ("text", "kind", "answer"),
    [
        ("a and c", "multiple", ["a", "c"]),
        ("AC", "multiple", ["a", "c"]),
        ("None; [1]", "multiple", ["a", "b"]),
        ('"None"', "single", "a"),
        ("[1]", "single", "b"),
        ("(1)", "single", "c"),
        ('"≈ 0,75"', "numeric", 0.75),
        ("235 weights", "numeric", 235),
        ("-3", "numeric", -3),
    ],
)
def test_other_kinds_of_answer(text, kind, answer):
    assert read_written(text, kind, ["None", "[1]", "(1)"]) == answer


@pytest.mark.parametrize(
    "text", ["c or a", "c, maybe a", "not c", "c. (5, 3)", "c (or b)", "3", "ac"]
)
def test_a_hedge_or_a_contradiction_is_no_answer(text):
    with pytest.raises(ValueError, match="letter"):
        read_written(text, "single", QUIZ.questions[0].options)


def test_a_number_with_a_scale_is_not_read_as_the_bare_number():
    with pytest.raises(ValueError, match="not a number"):
        read_written("2 million", "numeric", [])


PIECES = ["\n", "\n", "q1", "q2", " = ", '"', "a", "b", "#", "[", "]", f"[{NAME}]", "é", ", ", "{"]
PIECES += ["}", "Answer: ", "'''", ";", "1.", "\\"]
typing = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return create_workspace(tmp_path_factory.mktemp("workspace"), COURSE)


@seeded
@given(typing, st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_the_app_adds_an_answer_to_any_sheet_and_loses_nothing(workspace, text, encoding):
    path, sheet = workspace.root / "answers.toml", AnswerSheet(workspace)
    assigned_values(text)
    path.write_bytes(content := text.encode(encoding))
    before = sheet.read(QUIZ)
    try:
        sheet.record(QUIZ, {"q1": "c"}, replace=False)
    except DamagedAnswers:
        assert path.read_bytes() == content
        return
    assert sheet.read(QUIZ) == {"q1": "c"} | before
    backups = [each.read_bytes() for each in workspace.state.glob("backups/*")]
    lost = set(re.findall(r"\w+", text)) - set(re.findall(r"\w+", sheet_text(path.read_bytes())))
    assert content in backups or not lost


def test_the_app_goes_on_with_a_sheet_that_is_not_toml(workspace):
    path, sheet = workspace.root / "answers.toml", AnswerSheet(workspace)
    path.write_text("Ada\nq1: a  # unsure\nq2 =\n", encoding="utf-8")
    for question, letter in (("q1", "c"), ("q2", "a"), ("q3", "d"), ("q4", "b")):
        sheet.record(QUIZ, {question: letter}, replace=True)
    assert path.read_text(encoding="utf-8") == (
        'Ada\nq1 = "c"  # was: q1: a  # unsure\nq2 = "a"  # was: q2 =\n'
        f'\n[{NAME}]\nq3 = "d"\nq4 = "b"\n'
    )
    assert sheet.notes() == ["answers.toml, line 1: `Ada` was not read: it names no question."]
