"""Starts the app from the command line."""

from dataclasses import replace
from functools import partial

from grader.course import Quiz
from grader.marking.runs import fresh_seed
from grader.tui.app import GraderApp
from grader.tui.places import DRILLS, places, quiz_screen
from grader.workspace import Workspace
from grader.workspace.finding import default_course


def welcome() -> Workspace | None:
    """Offer to create a workspace."""
    from grader.tui.welcome import WelcomeApp

    return WelcomeApp(*default_course()).run()


def run_app(
    workspace: Workspace, quiz: Quiz | None = None, *, interview: bool = False, drills: bool = False
) -> int:
    """Gives the exit code."""
    start = places(workspace.course)[DRILLS] if drills else None
    if quiz:
        screen = partial(quiz_screen, quiz, interview=interview)
        start = replace(places(workspace.course)[quiz.id], screen=screen)
    app = GraderApp(workspace, fresh_seed(), start)
    try:
        app.run()
    finally:
        app.study.checker.close()
    return 3 if app.return_code else 0
