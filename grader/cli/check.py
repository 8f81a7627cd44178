"""`grader check` and `grader try`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.output import show
from grader.cli.workspace import workspace_here
from grader.errors import UsageError
from grader.text import listed

if TYPE_CHECKING:
    from grader.workspace import Workspace


def check(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="Exercises or quizzes to check.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Check again after each save, until Ctrl-C.")
    ] = False,
) -> None:
    """Check your own work. Exits 0 once all of it passes."""
    workspace = workspace_here()
    only = [Path(name).stem for name in ids or ()]  # exercises/forward.py, as a shell completes it
    if not watch:
        raise typer.Exit(0 if print_results(workspace, only) else 1)
    from grader.workspace.checking import watch_workspace

    watch_workspace(workspace, only, show)


def try_(
    exercise: Annotated[str, typer.Argument(metavar="ID", help="The exercise.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ARG...]", help="For the script.")
    ] = None,
    script: Annotated[
        bool, typer.Option("--script", help="Run the file as a script instead.")
    ] = False,
    failure: Annotated[
        int, typer.Option(min=1, metavar="N", help="Which failure's call to load.")
    ] = 1,
) -> None:
    """Open Python with your code and a failing call's arguments. breakpoint() works there."""
    from grader.workspace import plain_prompt

    workspace, name = workspace_here(), Path(exercise).stem
    if name not in workspace.course.exercises:
        known = listed(workspace.course.exercises, 30)
        raise UsageError(f"There is no exercise {name}. The course has {known}.")
    if script or arguments:
        raise typer.Exit(0 if plain_prompt.run_as_script(workspace, name, arguments or ()) else 1)
    plain_prompt.open_prompt(workspace, name, failure, show)


def print_results(workspace: "Workspace", only: Sequence[str]) -> bool:
    """Whether all passed."""
    from grader.marking.runs import fresh_seed, open_marker
    from grader.sandbox.settings import Confinement
    from grader.workspace.checking import check_workspace

    with open_marker(workspace.course, only, Confinement.IF_POSSIBLE) as marker:
        lines, passed = check_workspace(workspace, marker, fresh_seed())
    show(lines)
    return passed
