"""Everywhere that a learner can go.

A screen is imported when it is first opened: Textual's editor and Markdown take long to load.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module

from grader.course import Course, Exercise, Quiz
from grader.errors import UsageError
from grader.quiz.drills import drill_paths, read_drills
from grader.quiz.practice import practice_cards, practice_paths
from grader.tui.screen import Place, StudyScreen
from grader.tui.study import Study

DRILLS, PRACTICE, REVIEW = "practice/drills", "practice/questions", "practice/review"
_PLUGINS = {"lab": "grader.tui.lab"}
"""For a switch in course.toml, the module whose `PLACES` it adds."""


def places(course: Course) -> dict[str, Place]:
    found: dict[str, Place] = {}
    listed = [
        Place(item.id, item.title, "Exercises", partial(_workbench, item, found), item)
        if isinstance(item, Exercise)
        else Place(item.id, item.title, "Quizzes", partial(quiz_screen, item), item)
        for item in course.select()
    ]
    has_drills, has_practice = drill_paths(course), practice_paths(course)
    if has_drills:
        about = "Endless questions with fresh numbers, and the working for each. No marks."
        listed.append(Place(DRILLS, "Drills", "Practice", _drills, about=about, lessons=_drilled))
    if has_practice:
        about = "More questions, on what the quiz leaves out. No marks."
        listed.append(Place(PRACTICE, "Practice questions", "Practice", _practice, about=about))
    if has_drills or has_practice or (course.quizzes and course.has_solutions):
        about = (
            "A few minutes a day. What you missed comes back, with cards on what you have "
            "finished, at longer and longer gaps as you get them right. No marks."
        )
        listed.append(Place(REVIEW, "Daily review", "Practice", _review, about=about, badge=_due))
    for switch, module in _PLUGINS.items():
        if getattr(course.manifest, switch):
            listed += import_module(module).PLACES
    found.update((place.id, place) for place in listed)
    return found


def quiz_screen(quiz: Quiz, study: Study, *, interview: bool = False) -> StudyScreen:
    from grader.tui.quiz.review import ReviewScreen, round_of

    attempt = study.attempt(quiz)
    for note in study.sheet.notes()[:3]:
        study.warn(note)
    questions = attempt.interview if interview else attempt.unanswered
    return round_of(study, attempt, questions) if questions else ReviewScreen(study, attempt)


def _workbench(exercise: Exercise, every: Mapping[str, Place], study: Study) -> StudyScreen:
    from grader.tui.workbench.screen import Workbench

    related = [place for place in every.values() if exercise.id in place.lessons(study.course)]
    return Workbench(study, exercise, related)


def _drills(study: Study) -> StudyScreen:
    from grader.tui.quiz.drills import DrillScreen

    return DrillScreen(study)


def _drilled(course: Course) -> list[str]:
    with suppress(UsageError):  # explained when the drills are opened
        return [drill.lesson for drill in read_drills(course) if drill.lesson]
    return []


def _practice(study: Study) -> StudyScreen:
    from grader.tui.quiz.cards import CardScreen

    return CardScreen(study, "Practice questions", practice_cards(study.course, study.progress))


def _review(study: Study) -> StudyScreen:
    from grader.tui.quiz.cards import CardScreen

    return CardScreen(study, "Daily review", study.due_cards())


def _due(study: Study) -> str:
    with suppress(UsageError):  # explained when the review is opened
        if due := study.due_cards():
            return f"{len(due)} due"
    return ""
