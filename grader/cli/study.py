"""A bare `grader`, and `grader quiz`."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    from grader.tui.launch import run_app

    workspace = _workspace(plain=False)
    _leave(workspace, run_app(workspace))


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
) -> None:
    """Go straight to a quiz. Answers are saved as you give them."""
    from random import Random

    from grader.quiz.attempt import Attempt
    from grader.quiz.choosing import choose_quiz
    from grader.quiz.drills import drill_paths, load_drills
    from grader.quiz.plain import practise, take_quiz
    from grader.workspace.answers import AnswerSheet

    if drills and (name or interview):
        raise UsageError("--drills takes neither a quiz nor --interview.")
    plain = plain or not _can_draw()
    workspace = _workspace(plain=plain)
    course, sheet = workspace.course, AnswerSheet(workspace)
    if drills and not drill_paths(course):
        raise UsageError(f"The course {course.id} has no drills.")
    chosen = None if drills else choose_quiz(course, name, sheet, interview=interview)
    if not plain:
        from grader.tui.launch import run_app

        _leave(workspace, run_app(workspace, chosen, interview=interview, drills=drills))
    elif chosen:
        take_quiz(Attempt(course, chosen, sheet, Random()), interview=interview)
    else:
        practise(load_drills(course), Random())


def _can_draw() -> bool:
    streams = (sys.stdin, sys.stdout, sys.stderr)
    return os.environ.get("TERM") != "dumb" and all(s and s.isatty() for s in streams)


def _workspace(*, plain: bool) -> "Workspace":
    from grader.cli.workspace import start, workspace_here
    from grader.workspace.finding import DEFAULT_FOLDER, workspace_nearby

    if found := workspace_nearby():
        return found
    if not plain:
        from grader.tui.launch import welcome

        if created := welcome():
            return created
        raise typer.Exit
    if sys.stdin.isatty() and typer.confirm(f"Create a workspace in ./{DEFAULT_FOLDER}?", True):
        start(DEFAULT_FOLDER)
    return workspace_here()


def _leave(workspace: "Workspace", code: int) -> None:
    if not Path.cwd().resolve().is_relative_to(workspace.root):
        typer.echo(printable(f"Your work is in {workspace.root}. Run `grader` there to carry on."))
    raise typer.Exit(code)
