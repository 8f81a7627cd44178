"""`grader course`."""

import typer

app = typer.Typer(help="Write, prove and release a course.", no_args_is_help=True)
