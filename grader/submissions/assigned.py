"""Reads the quiz answers that a notebook or a script assigns to variables."""

from collections.abc import Iterable

from grader.course import Course, Question, Quiz
from grader.course.answers import assigned_values, code_in
from grader.course.models import CODE_SUFFIX
from grader.quiz.sheet import Written, code_ids


def variable(quiz: Quiz, question: Question) -> str:
    """The Python name under which a notebook holds the answer."""
    name = f"{quiz.id}_{question.id}".replace("-", "_")
    return name if name.isidentifier() else f"_{name}"


def assigned_answers(sources: Iterable[str], course: Course) -> Written:
    """From lines such as `feedforward_q1 = "b"`, which are not run. The last answer counts.

    A question that is left blank is there too, with an empty answer.
    """
    stems = [quiz.lower().replace("-", "_") + "_" for quiz in course.quizzes]
    sources = [each for each in sources if any(map(each.lower().__contains__, stems))]
    places = {
        variable(quiz, question).lower(): (quiz.id, question.id, codes.get(question.id))
        for quiz in (course.quizzes.values() if sources else ())
        for codes in [code_ids(quiz)]
        for question in quiz.questions
    }
    answers: Written = {}
    for source in sources:
        values = assigned_values(source)
        for name, written in values.items():
            if name in places:
                quiz, question, _ = places[name]
                table = answers.setdefault(quiz, {})
                table[question] = written or table.get(question, "")
            elif (asked := name.removesuffix(CODE_SUFFIX)) in places:
                quiz, question, entry = places[asked]
                table = answers.setdefault(quiz, {})
                # An answer keeps its code, unless this cell answers anew.
                is_bound = table.get(question) and entry in table and not values.get(asked)
                if entry and not is_bound and (code := code_in(written)):
                    table[entry] = code
    return answers
