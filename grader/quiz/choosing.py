"""Which quiz `grader quiz` opens."""

from grader.course import Course, Quiz
from grader.errors import UsageError
from grader.quiz.attempt import Sheet, interview_questions
from grader.text import listed


def choose_quiz(course: Course, name: str | None, sheet: Sheet, *, interview: bool) -> Quiz:
    """The named quiz, or else the first that is unfinished."""
    if not course.quizzes:
        raise UsageError(f"The course {course.id} has no quiz.")
    if name is not None and name not in course.quizzes:
        raise UsageError(f"There is no quiz {name}. The course has {listed(course.quizzes, 30)}.")
    quizzes = [course.quizzes[name]] if name else list(course.quizzes.values())
    if interview and not (quizzes := [quiz for quiz in quizzes if interview_questions(quiz)]):
        raise UsageError(f"There are no interview questions in {name or 'this course'}.")
    unfinished = (quiz for quiz in quizzes if len(sheet.read(quiz)) < len(quiz.questions))
    return quizzes[0] if len(quizzes) == 1 else next(unfinished, quizzes[0])
