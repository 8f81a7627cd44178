"""Gives a script what it would have in a process of its own."""

import atexit
import builtins
import gc
import io
import os
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, chdir, contextmanager
from types import ModuleType
from typing import Any

from grader.sandbox.patching import patched


@contextmanager
def as_script(
    main: ModuleType, argv: Sequence[str], typed: bytes, cwd: str, environ: Mapping[str, str]
) -> Iterator[None]:
    stdin = io.TextIOWrapper(io.BytesIO(typed), encoding="utf-8")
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
