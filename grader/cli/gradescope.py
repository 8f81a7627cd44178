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
    from grader.api import WarmMarker
    from grader.lms.autograder import build_autograder
    from grader.results import total_marks
    from grader.run.overwriting import check_outside_course

    # A broken course is found now, not by the first learner.
    with WarmMarker(course, only or (), unconfined=True) as marker:
        check_outside_course(output, marker.course)
        build_autograder(marker.course, marker.only, output, unconfined=unconfined)
    points = total_marks(item.points for item in marker.items)
    typer.echo(
        f"Wrote {output}. It holds the solutions, so keep it from learners.\n"
        f"Upload it under Configure Autograder, in an assignment worth {marks(points)} points, "
        "and try it with Test Autograder."
    )
