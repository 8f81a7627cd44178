"""`grader check`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.output import show
from grader.cli.workspace import workspace_here


def check(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Exercises or quizzes to check.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Check again after each save, until Ctrl-C.")
    ] = False,
) -> None:
    """Check your own work. Exits 0 once all of it passes."""
    from grader.marking.runs import open_marker
    from grader.marking.sandboxes import fresh_seed, use_one_blas_thread
    from grader.sandbox.launch import Confinement
    from grader.workspace.checking import check_workspace

    use_one_blas_thread()
    workspace = workspace_here()
    only = [Path(name).stem for name in ids or ()]  # exercises/forward.py, as a shell completes it
    if watch:
        from grader.workspace.plain_watch import watch_workspace

        watch_workspace(workspace, only, fresh_seed(), show)
        return
    with open_marker(workspace.course, only, Confinement.IF_POSSIBLE) as marker:
        lines, passed = check_workspace(workspace, marker, fresh_seed())
    show(lines)
    raise typer.Exit(0 if passed else 1)
