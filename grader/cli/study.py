"""A bare `grader`, and `grader quiz`."""

import os
import sys
from functools import partial
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from grader.cli.check import print_results
from grader.errors import UsageError
from grader.text import printable

if TYPE_CHECKING:
    from grader.workspace import Workspace


def open_app() -> None:
    if not _can_draw():
        print_results(_workspace(plain=True), ())
        typer.echo("The app needs a terminal. Here, use `grader check` and `grader quiz --plain`.")
        return
    _run_app(_workspace(plain=False))


def quiz(
    name: Annotated[
        str | None, typer.Argument(metavar="ID", help="Default: the first unfinished quiz.")
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Ask in lines of text, as for a screen reader.")
    ] = False,
    interview: Annotated[
        bool, typer.Option("--interview", help="Ask only the interview questions.")
    ] = False,
    drills: Annotated[
        bool, typer.Option("--drills", help="Practise with fresh numbers instead.")
    ] = False,
    practice: Annotated[
        bool, typer.Option("--practice", help="Ask the unmarked practice questions instead.")
    ] = False,
    review: Annotated[
        bool, typer.Option("--review", help="Go through what is due for review today instead.")
    ] = False,
) -> None:
    """Go straight to a quiz. Answers are saved as you give them."""
    from grader.quiz import plain as in_lines
    from grader.quiz.attempt import Attempt, choose_quiz
    from grader.quiz.drills import drill_paths, load_drills
    from grader.quiz.practice import Round, practice_cards, practice_paths
    from grader.workspace.answers import AnswerSheet
    from grader.workspace.progress import ProgressFile, cards_due

    if drills + practice + review + bool(name or interview) > 1:
        raise UsageError("Choose one: a quiz or --interview, --drills, --practice or --review.")
    plain = plain or not _can_draw()
    workspace = _workspace(plain=plain)
    course, sheet, rng = workspace.course, AnswerSheet(workspace), Random()
    if (drills and not drill_paths(course)) or (practice and not practice_paths(course)):
        what = "drills" if drills else "practice questions"
        raise UsageError(f"The course {course.id} has no {what}.")
    unmarked = drills or practice or review
    chosen = None if unmarked else choose_quiz(course, name, sheet, interview=interview)
    if not plain:
        from grader.tui.places import DRILLS, PRACTICE, REVIEW

        place = DRILLS if drills else PRACTICE if practice else REVIEW
        _run_app(workspace, chosen.id if chosen else place, interview=interview)
    progress = ProgressFile(workspace, partial(typer.echo, err=True))
    if chosen:
        in_lines.take_quiz(Attempt(course, chosen, sheet, progress, rng), interview=interview)
    elif drills:
        in_lines.practise(load_drills(course), progress, rng)
    else:
        cards = cards_due(workspace, progress) if review else practice_cards(course, progress)
        in_lines.go_through(Round(cards, progress), rng)


def _can_draw() -> bool:
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return os.environ.get("TERM") != "dumb" and all(s and s.isatty() for s in streams)


def _workspace(*, plain: bool) -> "Workspace":
    from grader.cli.workspace import can_ask, start, workspace_here
    from grader.workspace.workspace import DEFAULT_FOLDER, default_course, workspace_nearby

    if found := workspace_nearby():
        return found
    if not plain:
        from grader.tui.welcome import WelcomeApp

        if created := WelcomeApp(*default_course()).run():
            return created
        raise typer.Exit
    if can_ask() and typer.confirm(f"Create a workspace in ./{DEFAULT_FOLDER}?", True):
        start(DEFAULT_FOLDER)
    return workspace_here()


def _run_app(workspace: "Workspace", start: str = "", *, interview: bool = False) -> NoReturn:
    from grader.tui.app import run_app

    code = run_app(workspace, start, interview=interview)
    if not Path.cwd().resolve().is_relative_to(workspace.root):
        typer.echo(printable(f"Your work is in {workspace.root}. Run `grader` there to carry on."))
    raise typer.Exit(code)
