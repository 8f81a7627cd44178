"""`grader gradescope`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import CourseOption, OnlyOption
from grader.text import marks


def gradescope(
    output: Annotated[Path, typer.Argument(metavar="FILE", help="The zip to write.")] = Path(
        "autograder.zip"
    ),
    course: CourseOption = None,
    only: OnlyOption = None,
    unconfined: Annotated[
        bool,
        typer.Option(
            "--unconfined",
            help="Mark even where code can't be confined, and so can read the solutions.",
        ),
    ] = False,
) -> None:
    """Build the zip for a Gradescope autograder."""
    from grader.course import load_course
    from grader.lms.autograder import build_autograder

    points = build_autograder(load_course(course), only or (), output, unconfined=unconfined)
    typer.echo(
        f"Wrote {output}. It holds the solutions, so keep it from learners.\n"
        f"Upload it under Configure Autograder, in an assignment worth {marks(points)} points, "
        "and try it with Test Autograder."
    )
