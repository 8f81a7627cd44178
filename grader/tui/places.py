"""Everywhere that a learner can go. A screen is imported when first opened, to start quickly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from grader.course import Course, Exercise, Quiz
from grader.quiz.drills import drill_paths
from grader.tui.frame import StudyScreen
from grader.tui.study import Study

DRILLS = "practice/drills"


@dataclass(frozen=True)
class Place:
    id: str
    title: str
    section: str
    screen: Callable[[Study], StudyScreen]
    item: Exercise | Quiz | None = None
    about: str = ""


def places(course: Course) -> dict[str, Place]:
    found = [
        Place(item.id, item.title, "Exercises", partial(_workbench, item), item)
        if isinstance(item, Exercise)
        else Place(item.id, item.title, "Quizzes", partial(quiz_screen, item), item)
        for item in course.select()
    ]
    if drill_paths(course):
        about = "Endless questions with fresh numbers, and the working for each. No marks."
        found.append(Place(DRILLS, "Drills", "Explore", _drills, about=about))
    if course.manifest.lab:
        from grader.tui.lab import LAB_PLACES

        found += LAB_PLACES
    return {place.id: place for place in found}


def quiz_screen(quiz: Quiz, study: Study, *, interview: bool = False) -> StudyScreen:
    from grader.tui.quiz import QuizScreen
    from grader.tui.review import ReviewScreen

    attempt = study.attempt(quiz)
    questions = attempt.interview if interview else attempt.unanswered
    return QuizScreen(study, attempt, questions) if questions else ReviewScreen(study, attempt)


def _workbench(exercise: Exercise, study: Study) -> StudyScreen:
    from grader.tui.workbench import Workbench

    return Workbench(study, exercise)


def _drills(study: Study) -> StudyScreen:
    from grader.tui.drills import DrillScreen

    return DrillScreen(study)
