"""`grader nbgrader`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import CourseOption, JobsOption, UnconfinedOption
from grader.cli.output import show
from grader.errors import UsageError

app = typer.Typer(help="Use a course through nbgrader.", no_args_is_help=True)


@app.command()
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="An nbgrader course folder, new or in use.")
    ],
    course: CourseOption = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Set just this item. Repeatable.")
    ] = None,
    assignment: Annotated[
        str | None, typer.Option(metavar="NAME", help="Its name. Default: the course's id.")
    ] = None,
    unconfined: UnconfinedOption = False,
) -> None:
    """Add a course, or a part of it, to nbgrader as an assignment."""
    _require_nbgrader()
    from grader.notebooks.creation import create_assignment

    typer.echo("\n".join(create_assignment(folder, course, only or (), assignment, unconfined)))


@app.command()
def autograde(
    assignment: Annotated[str, typer.Argument(help="An assignment that `init` added.")],
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Mark just this student.")
    ] = None,
    jobs: JobsOption = None,
    force: Annotated[bool, typer.Option("--force", help="Also mark what is up to date.")] = False,
    unconfined: UnconfinedOption = False,
) -> None:
    """Mark new and stale submissions into the gradebook. Run it in the course folder."""
    _require_nbgrader()
    from grader.notebooks.command import autograde_here
    from grader.notebooks.outcome import outcome_lines

    outcome = autograde_here(assignment, student, jobs, force, unconfined)
    show(outcome_lines(outcome))
    raise typer.Exit(outcome.exit_code)


def _require_nbgrader() -> None:
    if find_spec("nbgrader") is None:
        raise UsageError(
            "This command needs nbgrader, which comes with an extra. "
            'In your clone of grader, run: pip install ".[nbgrader]"'
        )
