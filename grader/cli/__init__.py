"""The command line: argument parsing only. Commands import what they need when they run."""

import gc
import io
import os
import sys

import typer

from grader.cli import check, course, gradescope, nbgrader, run, study, workspace
from grader.errors import GraderError, UsageError
from grader.sandbox.limits import ONE_THREAD
from grader.text import printable
from grader.version import __version__

app = typer.Typer(
    help="Auto-graded exercises and quizzes. With no command, opens the app on your workspace.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(workspace.start)
app.command()(check.check)
app.command("try")(check.try_)
app.command()(study.quiz)
app.command()(workspace.pack)
app.command()(run.run)
app.command()(gradescope.gradescope)
app.add_typer(course.app, name="course")
app.add_typer(nbgrader.app, name="nbgrader")


@app.callback(invoke_without_command=True)
def home(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", help="Show the version and exit."),
) -> None:
    if version:
        typer.echo(f"grader {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        study.open_app()


def main() -> None:
    if sys.flags.optimize:  # that would turn off the asserts in the libraries that suites use
        import subprocess

        os.environ.pop("PYTHONOPTIMIZE", None)
        sys.exit(subprocess.call([sys.executable, "-m", "grader", *sys.argv[1:]]))
    gc.set_threshold(250_000)  # the default collects hundreds of times during imports alone
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them is slow
    os.environ.update(ONE_THREAD)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe would choke on ✓
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="grader")
    except UsageError as error:
        _fail(str(error), 2)
    except GraderError as error:
        _fail(f"The grader failed: {error}", 3)
    except OSError as error:
        _fail(f"{error.filename or 'A file'}: {error.strerror or error}", 3)
    except Exception:
        sys.excepthook(*sys.exc_info())
        _fail("The grader failed. This is a bug in it, not in anyone's submission.", 3)
    finally:
        gc.freeze()  # else Python spends 50 ms on its way out, looking for garbage


def _fail(message: str, code: int) -> None:
    typer.echo(printable(message), err=True)
    sys.exit(code)
