"""Proves the questions that have each learner's own numbers, and records what is handed out."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

from grader.course import Course, Question, Quiz, bundled_course
from grader.course.answers import is_right, show_answer
from grader.course.keys import VERSIONS_FILE, Formula, read_versions
from grader.course.models import Version, VersionFile
from grader.errors import CourseError
from grader.files import write_atomically
from grader.quiz.own_numbers import SETS, Drawn, draw_set, explained, solve
from grader.quiz.templates import names_in, shown
from grader.text import listed

_MOST_ALIKE = SETS // 10
_HEADER = """\
# The quiz questions as they were handed out. The grader writes this file, and needs it to mark
# answers to a question that has since changed. Commit it.

"""


def prove_questions(course: Course, quiz: Quiz) -> Iterator[str]:
    """The problems, having tried every set of numbers that a learner can get."""
    key, explanations = course.key(quiz), course.explanations(quiz)
    for question in quiz.questions:
        if not isinstance(formula := key[question.id], Formula):
            continue
        try:
            sets = [draw_set(quiz.id, question, number) for number in range(SETS)]
            answers = [solve(quiz.id, question, formula.text, drawn) for drawn in sets]
            why = explanations.get(question.id, {}).get("why", "")
            for drawn, answer in zip(sets, answers, strict=True):
                explained(quiz.id, question, why, drawn, answer)
            problems = [
                *_unfair(quiz, question, formula.text, sets, answers),
                *_given_away(question, sets, answers),
            ]
        except CourseError as error:
            yield str(error)
        else:
            yield from (f"quizzes/{quiz.id}.toml: question {question.id}: {p}" for p in problems)


def _unfair(
    quiz: Quiz, question: Question, formula: str, sets: list[Drawn], answers: list[float]
) -> Iterator[str]:
    """Each way in which a learner who works rightly from the text could lose the mark."""
    if any(draw_set(quiz.id, question, number) != sets[number] for number in range(50)):
        yield "its numbers differ each time: draw with integer, decimal and choice alone"
    hidden = (_names_in_formula(formula) & question.values.keys()) - names_in(question.text)
    by_text = {drawn.text: answer for drawn, answer in zip(sets, answers, strict=True)}
    if hidden:
        yield f"the formula uses {listed(sorted(hidden))}, which the text doesn't show: show it"
        return
    for drawn, answer in zip(sets, answers, strict=True):
        as_shown = {name: _as_shown(value) for name, value in drawn.values.items()}
        from_text = solve(quiz.id, question, formula, Drawn(drawn.text, as_shown))
        if not all(is_right(question, each, answer) for each in (from_text, by_text[drawn.text])):
            yield (
                f"“{drawn.text}” doesn't show enough to work out {show_answer(answer)}: "
                "round the values where they are drawn, or widen the tolerance"
            )
            return
    if endless := [each for each in answers if not is_right(question, round(each, 6), each)]:
        yield (
            f"an answer such as {show_answer(endless[0])} has too many decimals to type: "
            "set a tolerance, and say in the text how many to give"
        )


def _given_away(question: Question, sets: list[Drawn], answers: list[float]) -> Iterator[str]:
    """Each way to the mark without working the question."""
    used = names_in(question.text).union(*map(_names_in_formula, question.values.values()))
    for name in question.values:
        values = (drawn.values[name] for drawn in sets)
        if name not in used:
            yield f"the text doesn't need {name}, and learners can read `values`: remove it"
        elif all(
            isinstance(value, int | float) and is_right(question, float(value), answer)
            for value, answer in zip(values, answers, strict=True)
        ):
            yield f"{name} is the answer, and learners can read `values`: draw what is given"
    ordered, width = sorted(answers), 2 * question.tolerance + 1e-9
    alike, low = max((bisect_right(ordered, x + width) - n, x) for n, x in enumerate(ordered))
    if alike > _MOST_ALIKE:
        yield (
            f"always answering {shown(low + question.tolerance)} is right for "
            f"{alike / SETS:.0%} of learners: widen the ranges, or narrow the tolerance"
        )


def _names_in_formula(formula: str) -> set[str]:
    return names_in(f"{{{{ {formula} }}}}")


def _as_shown(value: object) -> object:
    return float(str(shown(value))) if isinstance(value, float) else value


def issue(course: Course, quizzes: Iterable[Quiz]) -> None:
    """Before the quizzes are handed out. Raises `CourseError` unless they are proved."""
    quizzes = list(quizzes)
    if problems := [problem for quiz in quizzes for problem in prove_questions(course, quiz)]:
        raise CourseError("\n".join(problems))
    path = course.solutions / VERSIONS_FILE
    known = read_versions(path)
    current = [
        Version(
            quiz=quiz.id,
            question=question.id,
            formula=formula.text,
            **question.model_dump(include={"text", "values", "tolerance"}),
        )
        for quiz in quizzes
        for question, formula in zip(quiz.questions, course.key(quiz).values(), strict=True)
        if isinstance(formula, Formula)
    ]
    # A corrected formula or tolerance replaces the earlier one.
    versions = {
        (v.quiz, v.question, v.text, *v.values.items()): v for v in (*known.version, *current)
    }
    options = known.options | {
        f"{quiz.id}.{question.id}": question.options
        for quiz in quizzes
        for question in quiz.questions
        if question.options and course.root != bundled_course()  # which is ours, and read-only
    }
    record = VersionFile(options=options, version=list(versions.values()))
    if (record.options, record.version) != (known.options, known.version):
        import tomlkit  # slow to import

        tables = {name: table for name, table in record.model_dump().items() if table}
        write_atomically(path, _HEADER + tomlkit.dumps(tables))
