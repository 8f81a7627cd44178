"""`grader run`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.output import show
from grader.errors import UsageError


def run(
    submissions: Annotated[
        list[Path] | None,
        typer.Argument(help="Folders, zips or files to mark. Default: this folder."),
    ] = None,
    course: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The course. Default: the bundled one.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Mark just this item. Repeatable.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Seed of the inputs. Default: a fresh one.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Workers. Default: what fits here.")
    ] = None,
    min_score: Annotated[
        float, typer.Option(min=0, max=100, metavar="PERCENT", help="Exit 1 below this score.")
    ] = 100,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a JSON report.")] = None,
    unconfined: Annotated[
        bool, typer.Option("--unconfined", help="Go on even where code can't be confined.")
    ] = False,
) -> None:
    """Mark submissions with the hidden suites."""
    from grader.course import load_course
    from grader.marking.runs import Run
    from grader.marking.sandboxes import fresh_seed, use_one_blas_thread
    from grader.reports.json_report import write_json
    from grader.reports.terminal import Line, submission_lines, summary_line
    from grader.sandbox.launch import Confinement
    from grader.submissions import distinct_ids, read_submission

    use_one_blas_thread()
    paths = list({path.absolute(): path for path in submissions or [Path()]}.values())
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist.")
    loaded = load_course(course)
    confinement = Confinement.IF_POSSIBLE if unconfined else Confinement.REQUIRED
    marking = Run(loaded, only or (), fresh_seed() if seed is None else seed, confinement)
    work = (
        read_submission(p, loaded, name) for p, name in zip(paths, distinct_ids(paths), strict=True)
    )
    finished = dict(marking.mark_all(work, len(paths), jobs))
    report = marking.report(finished[position] for position in range(len(paths)))
    if json:
        write_json(report, json)
    results = report.submissions
    show(submission_lines(results[0]) if len(results) == 1 else map(summary_line, results))
    show([Line(f"Seed {report.seed}", "not_started")])
    if any(result.status == "grader_error" for result in results):
        raise typer.Exit(3)
    raise typer.Exit(0 if all(result.reaches(min_score) for result in results) else 1)
