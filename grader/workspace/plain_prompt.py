"""`grader try`: Python's own prompt on the learner's module, in this process and terminal.

The engine's process has no terminal and has time limits, so a debugger could not work there.
"""

import builtins
import code
import os
import re
import sys
import traceback
from bdb import BdbQuit
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from grader.encoding import decode
from grader.errors import UsageError
from grader.marking.runs import fresh_seed, open_marker
from grader.reports.terminal import Line, Show, item_lines
from grader.sandbox.settings import Confinement
from grader.submissions import Submission
from grader.text import counted, listed, printable
from grader.workspace.checking import ranked_failures
from grader.workspace.failing_call import FailingCall, failing_call
from grader.workspace.workspace import Workspace

_BREAKPOINT = re.compile(r"\b(breakpoint|pdb\.set_trace)\(\)")


class _Console(code.InteractiveConsole):
    def runcode(self, code: CodeType) -> None:
        with _as_python_reports():
            exec(code, self.locals)


def open_prompt(workspace: Workspace, exercise: str, number: int, show: Show) -> None:
    """With the call of the failure that has this number, if any check fails."""
    call = _find_failure(workspace, exercise, number, show)
    module = sys.modules[exercise] = ModuleType(exercise)
    _run_module(workspace, exercise, module)
    names: dict[str, Any] = {"np": np} | vars(module) | call.names
    for statement in call.setup:
        print(printable(f">>> {statement}"))
        with _as_python_reports():
            exec(statement, names)
    if call.names:
        print(printable(f"Loaded from the failing call: {listed(call.names, 20)}."))
    if call.source:
        print(printable(f"To make that call:  {call.source}"))
    if sys.stdin.isatty():
        _edit_lines(names, call.source)
    banner = "breakpoint() in your code opens the debugger. Ctrl-C stops, exit() leaves."
    _Console(names).interact(banner, exitmsg="")


def run_as_script(workspace: Workspace, exercise: str, arguments: Sequence[str]) -> bool:
    """Whether it ran to its end. A call of `exit` in it ends this process."""
    sys.argv = [f"{exercise}.py", *arguments]
    module = sys.modules["__main__"] = ModuleType("__main__")
    return _run_module(workspace, exercise, module)


def _find_failure(workspace: Workspace, exercise: str, number: int, show: Show) -> FailingCall:
    with open_marker(workspace.course, [exercise], Confinement.IF_POSSIBLE) as marker:
        result, details = marker.examine(
            _without_breakpoints(workspace.submission()), exercise, fresh_seed()
        )
    if not (checks := ranked_failures(result)):
        show(item_lines(result))
        return FailingCall()
    if number > len(checks):
        raise UsageError(f"{exercise} has only {counted(len(checks), 'failure')}.")
    check = checks[number - 1]
    heading = Line(f"✗ {check.title} (failure {number} of {len(checks)})", "failed")
    show([heading, *map(Line, check.message.split("\n")), Line("")])
    call = failing_call(details.get(check.id))
    if call.argv:
        show([Line(f"That check runs a script: grader try {exercise} --script")])
    return call


def _without_breakpoints(submission: Submission) -> Submission:
    """A check would stop at one, and hide the failure that it was put there to find."""
    modules = {
        name: [chunk._replace(text=_BREAKPOINT.sub("None", chunk.text)) for chunk in chunks]
        for name, chunks in submission.modules.items()
    }
    return replace(submission, modules=modules)


def _run_module(workspace: Workspace, exercise: str, module: ModuleType) -> bool:
    path = workspace.module_path(exercise)
    if not path.is_file():
        raise UsageError(f"There is no {path}. `grader start --update` brings its stub back.")
    os.chdir(path.parent)  # where the provided files are
    sys.path[:0] = [str(path.parent), str(workspace.root)]
    sys.dont_write_bytecode = True
    vars(module).update(__file__=str(path), __builtins__=builtins)
    with _as_python_reports():
        exec(compile(decode(path.read_bytes()), path, "exec"), vars(module))
        return True
    return False


@contextmanager
def _as_python_reports() -> Iterator[None]:
    try:
        yield
    except BdbQuit:
        pass
    except (Exception, KeyboardInterrupt) as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename == __file__:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)


def _edit_lines(names: dict[str, Any], first_line: str) -> None:
    """History and completion. Windows has no readline, and its console keeps a history itself."""
    if sys.platform != "win32":
        with suppress(ImportError):
            import readline
            import rlcompleter

            readline.set_completer(rlcompleter.Completer(names).complete)
            readline.parse_and_bind("tab: complete")
            if first_line:
                readline.add_history(first_line)
