"""`grader course`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.output import show
from grader.errors import UsageError
from grader.text import counted, printable

if TYPE_CHECKING:
    from grader.course import Course

app = typer.Typer(help="Import, write, prove and release a course.", no_args_is_help=True)
_DEFAULT = "Default: the one in this folder, or else the bundled one."


@app.command()
def new(folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put it.")]) -> None:
    """Make a small course that works, to start from."""
    from grader.authoring.new import new_course

    course = new_course(folder)
    typer.echo(
        f"Made the course {course.id} in {folder}. An exercise is three things:\n\n"
        "  solutions/average.py               its solution\n"
        "  solutions/suites/test_average.py   its hidden suite\n"
        "  exercises/course.toml              its entry\n\n"
        f"Prove it with `grader course verify {folder}`."
    )


@app.command("import")
def import_(
    source: Annotated[
        Path,
        typer.Argument(metavar="SRC", help="Solutions and their tests, or an Exercism track."),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the course.")],
) -> None:
    """Make a course from tests that you have. Exits 1 if something had to be left out."""
    from grader.authoring.importing import import_course

    imported = import_course(source, folder)
    show(imported.lines(folder))
    if imported.left_out:
        raise typer.Exit(1)


@app.command()
def verify(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help=f"The course. {_DEFAULT}")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Prove just this item. Repeatable.")
    ] = None,
    seeds: Annotated[
        int,
        typer.Option(
            min=1, metavar="N", help="Seeds for each mistake; ten times as many for solutions."
        ),
    ] = 3,
    mutants: Annotated[
        bool | None,
        typer.Option(
            help="List mutants that earn full marks. Default: yes, but for imported exercises.",
            show_default=False,
        ),
    ] = None,
    recut: Annotated[
        bool, typer.Option("--recut", help="Offer to recut stubs that differ from their solutions.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Recut without asking.")] = False,
) -> None:
    """Prove a course: its solutions, stubs, known mistakes and quizzes. Exits 2 on a problem."""
    course = _full_course(folder)
    from grader.authoring import stubs, verify
    from grader.reports.terminal import Line

    for path in stubs.cut_missing_stubs(course):
        typer.echo(f"Cut the stub {path}.")
    if recut:
        _recut(course, only or list(course.exercises), yes)
    problems = survivors = 0
    for verdict in verify.verify(course, only or (), seeds, mutants):
        if verdict.problems:
            show([Line(f"✗ {verdict.id}", "failed")])
        else:
            show([Line(f"✓ {verdict.id}: {', '.join(verdict.shown)}", "passed")])
        details = [*verdict.problems, *(f"survives: {line}" for line in verdict.survivors)]
        show(Line("  " + printable(text).replace("\n", "\n    ")) for text in details)
        problems, survivors = problems + len(verdict.problems), survivors + len(verdict.survivors)
    if survivors:
        typer.echo(
            f"\n{counted(survivors, 'mutant')} earned full marks. For one that is wrong, add a "
            "case to the suite. List one that is right under `equivalent` in "
            "solutions/mistakes/<id>.toml."
        )
    if problems:
        raise UsageError(f"The course {course.id} has {counted(problems, 'problem')}.")
    typer.echo(f"\nNo problems in the course {course.id}.")


@app.command()
def release(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the kit.")],
    course: Annotated[
        Path | None, typer.Option(metavar="DIR", help=f"The course. {_DEFAULT}")
    ] = None,
) -> None:
    """Write the learner's kit: stubs, lessons and questions, with nothing from solutions/."""
    loaded = _full_course(course)
    from grader.authoring import release

    release.release(loaded, folder)
    typer.echo(f"The kit for {loaded.id} is in {folder}. Learners run `grader` inside it.")


def _full_course(folder: Path | None) -> "Course":
    from grader.course import course_here, load_course

    course = load_course(folder) if folder else course_here() or load_course()
    course.require_solutions()
    return course


def _recut(course: "Course", exercises: list[str], yes: bool) -> None:
    from grader.authoring import stubs

    for name in exercises:
        if name in course.exercises and (diff := stubs.drift(course, name)):
            typer.echo(printable(diff))
            if yes or (sys.stdin.isatty() and typer.confirm(f"Overwrite exercises/{name}.py?")):
                stubs.recut(course, name)
                typer.echo(f"Recut exercises/{name}.py.")
            elif not sys.stdin.isatty():
                typer.echo(f"Kept exercises/{name}.py. To overwrite it unasked, add --yes.")
