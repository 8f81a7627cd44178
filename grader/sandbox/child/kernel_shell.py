"""ipykernel's own shell, without its sockets and threads, and with its slow parts replaced."""

import builtins
import getpass
import os
import re
import site
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace, TracebackType
from typing import Any, NoReturn

import comm
from ipykernel import zmqshell
from IPython.core.error import StdinNotImplementedError
from traitlets.config import Config

from grader.sandbox.child.kernel_outputs import Outputs

_INLINE_PLOTS = "module://matplotlib_inline.backend_inline"
_MAY_BE_MAGIC = re.compile(r"^\s*[%!,;/]|=[\s\\]*[%!]|\?", re.MULTILINE)
_CELL_FILE = re.compile(r"<ipython-input-(\d+)-\w+>")
_OWN_FOLDER = str(Path(__file__).parent)
_MOST_FRAMES = 40


class ZMQInteractiveShell(zmqshell.ZMQInteractiveShell):
    """Notebooks and libraries know that they are in Jupyter by this class's name."""

    has_exited = False

    def ask_exit(self) -> NoReturn:
        """`exit()` ends the cell, not the notebook."""
        self.has_exited = True
        raise SystemExit

    def enable_gui(self, gui: Any = None) -> None:
        """There is no screen."""

    def system(self, cmd: str) -> None:
        """For `!` lines. IPython's own needs a terminal, and likewise joins the two streams."""
        done = subprocess.run(
            self.var_expand(cmd, depth=1),  # type: ignore[no-untyped-call]
            shell=True,
            executable=os.environ.get("SHELL", "sh") if sys.platform != "win32" else None,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        sys.stdout.write(done.stdout.decode(errors="replace"))
        self.user_ns["_exit_code"] = done.returncode

    def should_run_async(self, raw_cell: str, **options: Any) -> bool:
        """IPython compiles the cell to find out."""
        is_possible = "await" in raw_cell or "async" in raw_cell
        return is_possible and super().should_run_async(raw_cell, **options)


def make_shell(outputs: Outputs) -> Any:
    os.environ["MPLBACKEND"] = _INLINE_PLOTS
    for add_builtins in (site.setquit, site.setcopyright, site.sethelper):
        add_builtins()
    sys.stdout, sys.stderr = outputs.streams
    comm.create_comm = outputs.new_comm
    refuse_input()
    kernel = SimpleNamespace(comm_manager=comm.get_comm_manager(), eventloop=None)
    config = Config({"HistoryManager": {"enabled": False, "hist_file": ":memory:"}})
    with tempfile.TemporaryDirectory() as profile:
        shell: Any = ZMQInteractiveShell.instance(config=config, ipython_dir=profile, kernel=kernel)
        shell.db.keys()  # IPython opens it on first use, when the profile would be gone
    shell.extension_manager.load_extension("storemagic")
    plain = shell.display_formatter.formatters["text/plain"]
    # For `%precision`. IPython does this only if NumPy is there when it first shows a value.
    plain.for_type_by_name("numpy", "float64", plain.type_printers[float])
    shell.displayhook.session = shell.display_pub.session = outputs
    shell.InteractiveTB.structured_traceback = format_traceback
    shell.set_parent({"header": {"msg_id": "cell"}})
    _skip_tokenizing_plain_python(shell.input_transformer_manager)
    return shell


def refuse_input() -> None:
    builtins.input = getpass.getpass = _no_input


def _no_input(prompt: object = "", stream: object = None) -> NoReturn:
    raise StdinNotImplementedError(
        "raw_input was called, but this frontend does not support input requests."
    )


def _skip_tokenizing_plain_python(manager: Any) -> None:
    transform = manager.do_token_transforms
    manager.do_token_transforms = lambda lines: (
        transform(lines) if _MAY_BE_MAGIC.search("".join(lines)) else lines
    )


def format_traceback(
    kind: object, error: BaseException, trace: TracebackType | None, **options: object
) -> list[str]:
    """An entry for each frame, then the error. IPython's takes longer than most notebooks do."""
    summary = traceback.TracebackException(
        type(error), error, trace, limit=-_MOST_FRAMES, lookup_lines=False, compact=True
    )
    return list(_entries(summary))


def _entries(error: traceback.TracebackException) -> Iterator[str]:
    if earlier := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        yield from _entries(earlier)
        yield "\nThat led to another error:\n"
    yield "Traceback (most recent call last):"
    for frame in error.stack:
        if frame.name == "run_code" or frame.filename.startswith(_OWN_FOLDER):
            continue
        cell = _CELL_FILE.fullmatch(frame.filename)
        place = f"Cell In[{cell[1]}]" if cell else f"File {frame.filename}"
        within = "" if frame.name.startswith("<") else f", in {frame.name}"
        yield f"  {place}, line {frame.lineno}{within}\n    {frame.line or ''}".rstrip()
    yield "".join(error.format_exception_only()).rstrip()
