"""All that a selection of a course is marked against."""

from collections.abc import Sequence

from grader.course import Course, Exercise, Quiz
from grader.marking.attempts import ONE_AT_A_TIME
from grader.marking.knowledge import Knowledge
from grader.marking.suites import collect
from grader.results import total_marks


class Rubric:
    """The selected items of a course, with their suites, references and keys loaded."""

    def __init__(self, course: Course, only: Sequence[str] = ()) -> None:
        self.course = course
        self.items = course.select(only)
        self.max_score = total_marks(item.points for item in self.items)
        exercises = [item.id for item in self.items if isinstance(item, Exercise)]
        quizzes = [item for item in self.items if isinstance(item, Quiz)]
        if not course.has_solutions:
            exercises, quizzes = [], []
        with ONE_AT_A_TIME:
            checks = collect(course, exercises)
            self.knowledge = {name: Knowledge(course, name, checks[name]) for name in checks}
        self.keys = {quiz.id: course.key(quiz) for quiz in quizzes}

    def close(self) -> None:
        for knowledge in self.knowledge.values():
            knowledge.close()
