"""Runs the learner's module as a script."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from grader.remote.calls import Call, Origin
from grader.remote.display import show
from grader.remote.errors import failure_of
from grader.remote.failure import Failure
from grader.remote.session import Session


@dataclass(frozen=True)
class Finished:
    """What a script left. Its files are in the current folder."""

    stdout: str
    stderr: str
    exit_code: int


def run_script(
    session: Session,
    name: str,
    args: tuple[object, ...],
    stdin: bytes,
    cwd: str = "",
    environ: tuple[tuple[str, str], ...] = (),
) -> Finished:
    """An exception that the script doesn't catch ends it with exit code 1, as in Python."""
    session.connect()
    transcript, file = session.transcript, f"{name}.py"
    given = map(session.ordinary.hand_over, args) if session.ordinary else args
    argv = (file, *map(str, given))
    typed = f"with the input {show(stdin.decode(errors='replace'))}" if stdin else ""
    call = Call(Origin(shlex.join(["python", *argv])), (), {}, typed, is_read=True)
    transcript.last_call, call.script = call, (argv, stdin)
    if session.ordinary:
        environ = (*session.ordinary.surroundings.variables(), *environ)
    try:
        place = str(Path(cwd).resolve())
        code, ending = session.request("script", name, argv, stdin, place, environ)
    except Exception as error:
        failure = failure_of(error)
        if failure is None:
            raise
        transcript.crash = failure
        code, ending = 1, f"Traceback (most recent call last):\n{failure}\n"
    if type(code) is not int or type(ending) is not str:
        raise Failure("The script ended in a way that Python never does.")
    out, err = ("".join(t for t, e in transcript.last_output if e is to) for to in (False, True))
    call.result, call.printed = Finished(out, err + ending, code), out
    transcript.recent.append(call)
    return call.result  # type: ignore[no-any-return]
