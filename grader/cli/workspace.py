"""`grader start` and `grader pack`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.errors import UsageError
from grader.text import counted, listed, printable

if TYPE_CHECKING:
    from grader.workspace import Workspace


def workspace_here() -> "Workspace":
    from grader.workspace.workspace import workspace_nearby

    if workspace := workspace_nearby():
        return workspace
    raise UsageError("This is not a workspace. Make one with `grader start DIR`, then `cd DIR`.")


def can_ask() -> bool:
    """On Windows even NUL passes for a terminal, so the output must be one too."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def start(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Where to put the workspace.")
    ] = None,
    course: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A course or kit. Default: the one here, or the bundled."),
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Bring a newer version of the course into a workspace.")
    ] = False,
    carry_over: Annotated[
        bool | None,
        typer.Option(help="Bring along stubs that were edited in the course's folder."),
    ] = None,
) -> None:
    """Make a workspace, with stubs and lessons. Never overwrites your work."""
    from grader.course import load_course
    from grader.workspace import create_workspace, edited_stubs
    from grader.workspace.workspace import default_course

    if update:
        _update(folder, course)
        return
    if folder is None:
        raise UsageError("Name a folder for the workspace: `grader start workspace`.")
    loaded, source = (load_course(course),) * 2 if course else default_course()
    edited = edited_stubs(source)
    if edited and carry_over is None:
        typer.echo(f"There is work on {listed(edited)} in {source.root / 'exercises'}.")
        if can_ask():
            carry_over = typer.confirm("Copy it into the workspace?", default=True)
        else:
            typer.echo("To copy it into the workspace, run this again with --carry-over.")
    carried = {name: source.stub_path(name) for name in edited if carry_over}
    workspace = create_workspace(folder, loaded, carried)
    for name, path in carried.items():
        if workspace.module_path(name).read_bytes() != path.read_bytes():
            typer.echo(f"Kept the workspace's own {name}.py, since it has work in it too.")
    typer.echo(
        f"Your workspace for {loaded.title} is ready in {folder}. From inside that folder:\n\n"
        "  grader          lessons, live results and the quiz, in one app\n"
        "  grader check    check what you have written in exercises/\n"
        "  grader quiz     go straight to the quiz\n"
        "  grader pack     zip your work for handing in"
    )


def _update(folder: Path | None, course: Path | None) -> None:
    from grader.course import load_course
    from grader.workspace import find_workspace, update_workspace

    workspace = find_workspace(folder) if folder else workspace_here()
    if workspace is None:
        raise UsageError(f"{folder} is not a workspace. To make one, leave out --update.")
    newer = load_course(course or workspace.source or workspace.course.root)
    for sentence in update_workspace(workspace, newer):
        typer.echo(printable(sentence))
    typer.echo(f"The workspace is up to date with {newer.title}.")


def pack(
    output: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="Default: submission.zip.")
    ] = None,
) -> None:
    """Zip your modules and quiz answers for handing in."""
    from grader.workspace import packing

    workspace = workspace_here()
    target = output or workspace.root / "submission.zip"
    names = packing.pack(workspace, target)
    typer.echo(f"Packed {counted(len(names), 'file')} into {target}.")
    for sentence in packing.whats_missing(workspace):
        typer.echo(printable(sentence))
