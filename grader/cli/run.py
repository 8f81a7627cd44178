"""`grader run`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from grader.cli.options import CourseOption, JobsOption, OnlyOption, UnconfinedOption
from grader.cli.output import show

# Spelt out, since importing grader.lms would slow the start of every other command.
Layout = Literal[
    "plain", "by-name", "canvas", "canvas-groups", "moodle", "blackboard", "brightspace",
    "gradescope",
]  # fmt: skip


def _file(purpose: str) -> Any:
    return typer.Option(metavar="FILE", help=purpose)


def run(
    submissions: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="SUBMISSION", help="Folders, zips or files to mark. Default: this folder."
        ),
    ] = None,
    download: Annotated[
        Path | None,
        typer.Option(
            "--class",
            metavar="FOLDER_OR_ZIP",
            help="Mark a folder of submissions, or a download from Canvas, Moodle, Blackboard, "
            "Brightspace or Gradescope.",
        ),
    ] = None,
    layout: Annotated[
        Layout | None,
        typer.Option(
            metavar="NAME",
            help="How the class's files are named, where that is in doubt: plain, by-name, canvas, "
            "canvas-groups, moodle, blackboard, brightspace or gradescope.",
        ),
    ] = None,
    attempts: Annotated[
        Literal["newest", "combined"] | None,
        typer.Option(help="Where a learner's newest attempt lacks files that an earlier one has."),
    ] = None,
    course: CourseOption = None,
    only: OnlyOption = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Seed of the inputs. Default: a fresh one.")
    ] = None,
    jobs: JobsOption = None,
    min_score: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=100,
            metavar="PERCENT",
            help="Exit 1 below this score. Default: 100; with --class, 0.",
        ),
    ] = None,
    json: Annotated[Path | None, _file("Write a JSON report.")] = None,
    junit: Annotated[Path | None, _file("Write JUnit XML, as GitLab reads it.")] = None,
    csv: Annotated[Path | None, _file("Write a table with a column for each item.")] = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write a page for each learner, and a class report."),
    ] = None,
    code: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write each learner's code, for JPlag, Dolos or MOSS."),
    ] = None,
    gradescope: Annotated[Path | None, _file("Write Gradescope's results.json.")] = None,
    roster: Annotated[Path | None, _file("The gradebook that your LMS exported, as CSV.")] = None,
    grades: Annotated[Path | None, _file("Write the roster with the grades filled in.")] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The roster's column for the grades.")
    ] = None,
    out_of: Annotated[
        float | None,
        typer.Option(metavar="POINTS", help="The grade for full marks, if the roster has none."),
    ] = None,
    regrade: Annotated[
        Path | None, _file("Reuse this JSON report's seed, and list whose marks changed.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Mark on this Dask scheduler's workers.")
    ] = None,
    unconfined: UnconfinedOption = False,
) -> None:
    """Mark submissions with the hidden suites.

    Exits 0 if each reached --min-score, 1 if one did not or has no score, 2 on wrong usage or
    a broken course, and 3 if the grader itself failed.
    """
    from grader.run.command import grade
    from grader.run.request import Outputs, Request

    request = Request(
        submissions=submissions or (),
        download=download,
        layout=layout,
        attempts=attempts,
        course=course,
        only=only or (),
        seed=seed,
        jobs=jobs,
        min_score=(0 if download else 100) if min_score is None else min_score,
        unconfined=unconfined,
        cluster=cluster,
        regrade=regrade,
        roster=roster,
        column=column,
        out_of=out_of,
        outputs=Outputs(json, junit, csv, html, gradescope, grades, code),
    )
    raise typer.Exit(grade(request, show))
