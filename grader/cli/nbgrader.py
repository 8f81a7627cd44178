"""`grader nbgrader`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import CourseOption, JobsOption, UnconfinedOption
from grader.cli.output import show
from grader.errors import UsageError

app = typer.Typer(
    help="Mark nbgrader assignments, or make one from a course.", no_args_is_help=True
)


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
    assignment: Annotated[str, typer.Argument(help="Any assignment of the nbgrader course.")],
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Mark just this student.")
    ] = None,
    jobs: JobsOption = None,
    force: Annotated[bool, typer.Option("--force", help="Also mark what is up to date.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the class report's pages here.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Mark on this Dask scheduler's workers.")
    ] = None,
    unconfined: UnconfinedOption = False,
) -> None:
    """Mark new and stale submissions into the gradebook. Run it in the course folder."""
    _require_nbgrader()
    from grader.notebooks.command import autograde_here
    from grader.notebooks.summary import summary_lines

    summary = autograde_here(assignment, student, jobs, force, unconfined, cluster, report)
    show(summary_lines(summary))
    raise typer.Exit(summary.exit_code)


@app.command()
def enable(
    assignment: Annotated[str, typer.Argument(help="An assignment of your own.")],
    unconfined: UnconfinedOption = False,
) -> None:
    """Have nbgrader itself mark an assignment with grader."""
    _require_nbgrader()
    from grader.notebooks.command import enable_here

    typer.echo("\n".join(enable_here(assignment, unconfined)))


def _require_nbgrader() -> None:
    if find_spec("nbgrader") is None:
        raise UsageError(
            "This command needs nbgrader, which comes with an extra. "
            'In your clone of grader, run: pip install ".[nbgrader]"'
        )
    # jsonschema's optional checker of IRIs, which no notebook needs, takes half of the start-up.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
