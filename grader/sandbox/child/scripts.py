"""Gives a script what it would have in a process of its own."""

import atexit
import builtins
import gc
import io
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout
from tempfile import TemporaryFile
from types import ModuleType
from typing import Any, TextIO

from grader.sandbox.patching import patched
from grader.sandbox.source import Modules

_USES_DESCRIPTORS = re.compile(r"fileno|\bos\.(read|write|fdopen)\(|open\(\s*1\b")


@contextmanager
def standard_streams(sources: Modules, typed: bytes) -> Iterator[TextIO]:
    """Gives its input. Code that goes round `sys.stdin` or `sys.stdout` needs real files."""
    texts = (chunk.text for chunks in sources.values() for chunk in chunks)
    if not any(map(_USES_DESCRIPTORS.search, texts)):
        yield io.TextIOWrapper(io.BytesIO(typed), encoding="utf-8")
        return
    with (
        TemporaryFile() as given,
        TemporaryFile("w+", encoding="utf-8", errors="replace", newline="") as written,
        ExitStack() as stack,
    ):
        given.write(typed)
        given.seek(0)
        stack.callback(shutil.copyfileobj, written, sys.stdout)
        stack.callback(written.seek, 0)
        for number, file in enumerate((given, written)):
            stack.callback(os.close, kept := os.dup(number))
            stack.callback(os.dup2, kept, number)
            os.dup2(file.fileno(), number)
        stdout = io.TextIOWrapper(io.FileIO(1, "w", False), "utf-8", None, "\n", write_through=True)
        with redirect_stdout(stdout), open(0, encoding="utf-8", closefd=False) as stdin:
            yield stdin


@contextmanager
def as_script(
    main: ModuleType, argv: Sequence[str], stdin: TextIO, cwd: str, environ: Mapping[str, str]
) -> Iterator[None]:
    variables, threads = {name: os.environ.get(name) for name in environ}, threading.enumerate()
    at_exit = ExitStack()

    def open_file(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if file in (0, "/dev/stdin"):
            return stdin.buffer if "b" in mode else stdin
        return io.open(file, mode, *args, **kwargs)  # noqa: UP020

    streams = {"stdin": stdin, "stdout": sys.stdout, "stderr": sys.stderr}
    with (
        chdir(cwd),
        patched(
            *(
                (sys, spelling, streams[name])
                for name in streams
                for spelling in (name, f"__{name}__")
            ),
            (sys, "argv", [*argv]),
            (builtins, "open", open_file),
            (atexit, "register", at_exit.callback),
        ),
    ):
        os.environ.update(environ)
        try:
            yield
        finally:
            with at_exit:
                for thread in threading.enumerate():
                    if thread not in threads and not thread.daemon and not _is_pooled(thread):
                        thread.join()
            vars(main).clear()
            gc.collect()  # as at Python's exit, which closes the files that were left open
            for name, value in variables.items():
                os.environ.pop(name, None)
                os.environ.update({} if value is None else {name: value})


def _is_pooled(thread: threading.Thread) -> bool:
    """An executor's worker waits for work for as long as Python runs."""
    return thread in getattr(sys.modules.get("concurrent.futures.thread"), "_threads_queues", ())
