"""Questions with each learner's own numbers, in kits and workspaces."""

import csv
import re
import shutil
from random import Random

import pytest

import grader as api
from app.driving import studying
from grader.course import load_course
from grader.errors import CourseError
from grader.quiz.attempt import Attempt
from grader.quiz.issuing import issue, prove_questions
from grader.quiz.own_numbers import SETS, code_for, draw, new_ticket, set_of, ticket_of
from grader.quiz.scoring import mark_quiz
from grader.submissions import read_submission
from grader.workspace import create_workspace, find_workspace
from grader.workspace.answers import AnswerSheet
from grader.workspace.progress import ProgressFile, cards_due
from quiz.asking import KEY, QUIZ, edit, kit_of, worked
from support import grader, run_report, write_files


def opened(folder):
    workspace = find_workspace(folder)
    course, progress = workspace.course, ProgressFile(workspace, print)
    return Attempt(course, course.quizzes["shares"], AnswerSheet(workspace), progress, Random(0))


def take(folder, off=0):
    attempt = opened(folder)
    for question in attempt.unanswered:
        attempt.answer(question, worked(question.text) + off)
    return folder


def marked(course, folder):
    """The score, or why there is none."""
    course = load_course(course.root)
    quiz, answers = course.quizzes["shares"], read_submission(folder, course, "ada").answers
    result, unknown = mark_quiz(quiz, course.key(quiz), answers)
    return " ".join(unknown) or result.score


def sheet(folder):
    return (folder / "answers.toml").read_text()


def code(folder, question="percent"):
    return re.search(rf'{question}_numbers = "(.*)"', sheet(folder))[1]


@pytest.fixture
def ada(course, tmp_path):
    return kit_of(course, tmp_path / "ada")


def test_from_release_through_the_plain_quiz_and_pack_to_marks(course, tmp_path):
    (course.solutions / "versions.toml").unlink()
    kit = tmp_path / "kit"
    assert grader("course", "release", kit, "--course", course.root).returncode == 0
    assert "100 * times / words" in (course.solutions / "versions.toml").read_text("utf-8")
    released = b"".join(path.read_bytes() for path in kit.rglob("*") if path.is_file())
    assert not re.search(rb"times / words|second - both|count once", released)

    seen = grader("quiz", "--plain", cwd=kit, input="\n\n").stdout
    questions = re.findall(r"Question \d of 2\. (.*)", seen)
    typed = "".join(f"{worked(text)}\n" for text in questions)
    again = grader("quiz", "--plain", cwd=kit, input=typed).stdout
    assert re.findall(r"Question \d of 2\. (.*)", again) == questions
    assert "Right" not in again
    assert grader("pack", cwd=kit).returncode == 0
    _, report = run_report(tmp_path, kit / "submission.zip", "--course", course.root)
    (result,) = report["submissions"]
    assert (result["score"], [c["title"] for c in result["items"][0]["checks"]]) == (2, questions)


@pytest.mark.anyio
async def test_the_app_asks_explains_and_keeps_the_first_answer(course, tmp_path):
    workspace = create_workspace(tmp_path / "work", course)
    assert cards_due(workspace, ProgressFile(workspace, print)) == []
    assert not (workspace.root / "answers.toml").exists()
    async with studying(workspace, "shares") as student:
        await student.sees("A text of")
        percent, merged = opened(workspace.root).quiz.questions
        await student.sees(percent.text[:25])
        await student.press(*str(worked(percent.text)), "enter")
        await student.sees("✓ Right")
        await student.press("enter", "1", "enter")
        await student.sees("Not right", f"= {worked(merged.text):g}.")
        await student.press("enter", "r", *str(worked(merged.text)), "enter")
        await student.sees("Practice: your recorded answer stays")
        await student.press("enter", "a", "0", "enter")
        await student.sees("The right answer")
        shown = re.search(r"The right answer: (\S+)", student.screen)[1]
        assert float(shown) == pytest.approx(worked(percent.text), abs=0.01) and len(shown) < 10
    assert marked(course, workspace.root) == 1


def test_learners_get_different_numbers_whatever_the_seed(course, tmp_path):
    texts = {opened(kit_of(course, tmp_path / f"{n}")).quiz.questions[0].text for n in range(6)}
    assert len(texts) > 3


def test_stored_codes_keep_their_meaning(course):
    """A change to the drawing or the hashing would take the score from answers already given."""
    text = draw("shares", course.quizzes["shares"].questions[0], "349fe88080df").text
    assert text.startswith("A text of 835 words has “the” 57 times.")
    assert code_for("349fe88080df", text) == "349fe88080df-0e67d9"


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        ("percent = 6.83", 1),
        ("Percent: 6,83", 1),
        ('percent = "5700/835"', 1),
        ("percent = 6.9", 0),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_answer_may_be_typed_by_hand(course, tmp_path, answer, score, encoding):
    text = f"[shares]\r\npercent_numbers = “349FE88080DF-0E67D9”\r\n{answer}\r\nwords = 1\r\n"
    folder = write_files(tmp_path / "ada", {"answers.txt": text.encode(encoding)})
    assert marked(course, folder) == score


def test_numbers_that_were_only_seen_are_no_answer(course, ada):
    opened(ada)
    quiz = course.quizzes["shares"]
    result, unknown = mark_quiz(quiz, course.key(quiz), (ada / "answers.toml").read_bytes())
    assert (result.status, unknown, result.checks[0].ticket) == ("not_started", [], None)


def test_easy_numbers_from_an_edited_kit_earn_nothing(course, ada):
    edit(ada / QUIZ, "integer(200, 999)", "100")
    assert "percent_numbers fits no known version" in marked(course, take(ada))


def test_an_answer_is_marked_with_the_code_from_its_own_file(course, ada, tmp_path):
    bo = kit_of(course, tmp_path / "bo")
    opened(bo)
    files = {"answers.toml": sheet(bo), "old/answers.toml": sheet(take(ada))}
    assert marked(course, write_files(tmp_path / "both", files)) == 2


@pytest.mark.parametrize("damage", [lambda c: "", lambda c: c[1:], lambda c: "0" * 12 + c[12:]])
def test_lost_numbers_give_no_score_until_the_question_is_answered_again(course, ada, damage):
    edit(take(ada) / "answers.toml", code(ada), damage(code(ada)))
    (result,) = api.mark(ada, course).submissions
    assert (result.score, "percent_numbers" in result.message) == (None, True)
    (question,) = opened(ada).unanswered
    assert opened(ada).unanswered == [question]
    assert "can't be marked" in marked(course, ada)
    assert marked(course, take(ada)) == 2
    assert len(list(ada.glob(".grader/backups/answers-*"))) == 1


def test_a_file_that_is_lost_while_the_question_shows_costs_nothing(course, ada):
    attempt = opened(ada)
    (ada / "answers.toml").unlink()
    opened(ada)  # another window draws anew
    attempt.answer(attempt.unanswered[0], worked(attempt.unanswered[0].text))
    assert marked(course, ada) == 1


@pytest.mark.parametrize(
    "changes",
    [
        [(QUIZ, "A text of", "A book of")],
        [(QUIZ, "integer(200, 999)", "integer(1000, 2000)")],
        [(QUIZ, "percentage", "permille"), (KEY, "100 *", "1000 *")],
        [(QUIZ, "words =", "size ="), (QUIZ, "{ words", "{ size"), (KEY, "/ words", "/ size")],
    ],
    ids=["wording", "range", "meaning", "names"],
)
def test_an_update_in_mid_term_changes_no_mark(course, ada, tmp_path, changes):
    take(ada)
    bo = take(kit_of(course, tmp_path / "bo"), off=0.5)
    for file, old, new in changes:
        edit(course.root / file, old, new)
    assert (marked(course, ada), marked(course, bo)) == (2, 0)
    before = sheet(ada)
    kit_of(load_course(course.root), ada)
    opened(ada)
    assert (sheet(ada), marked(course, ada)) == (before, 2)


def test_a_changed_question_is_asked_again_and_needs_its_record(course, ada):
    ticket = ticket_of(code(take(ada)))
    edit(course.root / QUIZ, "A text of", "A book of")
    (course.solutions / "versions.toml").unlink()
    assert "solutions/versions.toml" in marked(course, ada)
    kit_of(load_course(course.root), ada)
    assert [question.id for question in opened(ada).unanswered] == ["percent"]
    assert (marked(course, take(ada)), ticket_of(code(ada))) == (2, ticket)


def test_a_corrected_formula_counts_for_earlier_versions_too(course, ada):
    edit(course.root / KEY, "- both", "+ both")
    issue(course, course.quizzes.values())
    assert marked(course, take(ada)) == 1
    edit(course.root / KEY, "+ both", "- both")
    assert marked(course, ada) == 2
    edit(course.root / QUIZ, "One tally", "A tally")
    issue(changed := load_course(course.root), changed.quizzes.values())
    assert marked(course, ada) == 2
    assert (course.solutions / "versions.toml").read_text("utf-8").count("[[version]]") == 3


def test_a_question_that_loses_its_values_gives_no_zero(course, ada):
    take(ada)
    edit(course.root / QUIZ, "values = { words", "# { words")
    edit(course.root / KEY, '"100 * times / words"', "77")
    assert "can't be marked" in marked(course, ada)
    attempt = opened(kit_of(load_course(course.root), ada))
    attempt.answer(*attempt.unanswered, 77.0)
    assert marked(course, ada) == 2


def test_only_copied_codes_are_listed_and_no_mark_is_lost(course, ada, tmp_path):
    take(ada)
    twin = ""
    for question in course.quizzes["shares"].questions:  # the same numbers, honestly drawn
        wanted = set_of(ticket_of(code(ada, question.id)), SETS)
        ticket = next(t for t in iter(new_ticket, "") if set_of(t, SETS) == wanted)
        text = draw("shares", question, ticket).text
        twin += f'{question.id}_numbers = "{code_for(ticket, text)}"\n'
        twin += f"{question.id} = {worked(text)}\n"
    sheets = {"ada": sheet(ada), "bo": sheet(ada).upper(), "cy": twin}
    write_files(tmp_path / "class", {f"{name}/answers.toml": sheets[name] for name in sheets})
    outputs = ["--csv", "marks.csv", "--html", "html"]
    done, report = run_report(tmp_path, "--class", "class", "--course", course.root, *outputs)

    assert [result["score"] for result in report["submissions"]] == [2, 2, 2]
    group = {"submissions": ["ada", "bo"], "questions": ["shares.percent", "shares.merged"]}
    assert (done.returncode, report["shared_numbers"]) == (0, [group])
    assert "  ada, bo: shares.percent, shares.merged\n" in done.stdout
    rows = csv.DictReader((tmp_path / "marks.csv").read_text("utf-8-sig").splitlines())
    assert [row["notes"].rpartition(" with ")[2] for row in rows] == ["bo.", "ada.", ""]
    page = (tmp_path / "html" / "index.html").read_text("utf-8")
    assert re.search(r"share their numbers.*ada.*bo.*: shares.percent", page, re.DOTALL)
    assert not re.search(r"\bbo\b", (tmp_path / "html/learners/ada.html").read_text("utf-8"))
    shutil.rmtree(tmp_path / "class" / "cy")
    (shared,) = api.mark_class(tmp_path / "class", course).shared_numbers
    assert shared.submissions == ("ada", "bo")


@pytest.mark.parametrize(
    ("file", "old", "new", "told"),
    [
        (KEY, "/ words", "/ (words - 835)", "'words': 835"),
        (KEY, "/ words", "/ wordz", "'wordz' is undefined"),
        (KEY, "100 * times / words", "[times]", "not a number"),
        (KEY, "100 * times", "integer(1, 9) * times", "'integer' is undefined"),
        (KEY, "100 * times / words", "times / words / 50", "always answering"),
        (KEY, "100 * times / words", "times", "times is the answer"),
        (QUIZ, "{{ times }}", "some", "the formula uses times"),
        (QUIZ, "{{ times }}", "{times}", "two braces"),
        (QUIZ, "{{ times }}", "{{ times // 10 }}", "doesn't show enough"),
        (QUIZ, "tolerance = 0.01", "", "too many decimals"),
        (QUIZ, '99)" }', '99)", step = "times / words" }', "doesn't need step"),
        (QUIZ, "integer(11, 99)", "range(11, 99) | random", "differ each time"),
        ("solutions/explanations/shares.toml", "{ answer", "{ anwser", "[merged], why"),
    ],
)
def test_what_the_proof_finds(course, file, old, new, told):
    edit(course.root / file, old, new)
    assert told in "\n".join(prove_questions(course, course.quizzes["shares"]))


def test_verify_and_release_refuse_an_unproved_question(course, tmp_path):
    assert "2 formulas proved on all 1,000" in grader("course", "verify", course.root).stdout
    edit(course.root / QUIZ, "tolerance = 0.01", "")
    for command in (
        ["verify", course.root],
        ["release", tmp_path / "kit", "--course", course.root],
    ):
        done = grader("course", *command)
        assert done.returncode
        assert "too many decimals" in done.stdout + done.stderr
    assert not (tmp_path / "kit").exists()


@pytest.mark.parametrize(
    ("file", "old", "new", "told"),
    [
        (QUIZ, 'kind = "numeric"', 'options = ["a", "b"]', 'must have kind = "numeric"'),
        (QUIZ, '"merged"', '"percent_numbers"', "percent_numbers is used twice"),
        (KEY, '"100 * times / words"', "7", "give a formula"),
    ],
)
def test_a_malformed_question_is_named(course, file, old, new, told):
    edit(course.root / file, old, new)
    with pytest.raises(CourseError, match=told):
        course.key(course.quizzes["shares"])
