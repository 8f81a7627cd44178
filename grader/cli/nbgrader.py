"""`grader nbgrader`."""

import typer

app = typer.Typer(help="Use a course through nbgrader.", no_args_is_help=True)
