"""A pool of forked workers in which a dead one is replaced and its task tried again."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager, suppress
from itertools import islice
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar

from grader.errors import GraderError, UsageError
from grader.marking.launching import TRIES
from grader.sandbox.linux import die_with_parent

Task = TypeVar("Task")
Result = TypeVar("Result")
Setup = Callable[[], AbstractContextManager[Callable[[Task], Result]]]
"""Runs once in each worker, and gives the function that does a task."""

_GRACE_SECONDS = 5


def run_tasks(
    tasks: Iterable[Task], setup: Setup[Task, Result], jobs: int, lost: Callable[[Task], Result]
) -> Generator[tuple[int, Result], None, None]:
    """Each task's position and result, as they finish. Tasks are taken just ahead of need.

    `lost` gives the result of a task whose worker died every time.
    """
    fresh = enumerate(tasks)
    ready: deque[tuple[int, Task]] = deque()
    deaths: Counter[int] = Counter()
    busy: dict[Any, _Worker[Task, Result]] = {}
    idle: list[_Worker[Task, Result]] = []

    def hand_out() -> None:
        while len(busy) < jobs and (task := ready.popleft() if ready else next(fresh, None)):
            worker = idle.pop() if idle else _Worker(setup, _own_core(jobs, busy.values()))
            busy[worker.connection] = worker
            worker.give(task)
        if not ready:  # read one ahead, so that no worker waits for the disk
            ready.extend(islice(fresh, 1))

    try:
        hand_out()
        while busy:
            worker = busy[wait(list(busy))[0]]
            position, task = worker.task
            try:
                result = worker.connection.recv()
                idle.append(busy.pop(worker.connection))
            except (EOFError, OSError):
                busy.pop(worker.connection).stop()
                worker.join()
                deaths[position] += 1
                if deaths[position] < TRIES:
                    ready.append(worker.task)
                    hand_out()
                    continue
                result = lost(task)
            if isinstance(result, Exception):
                raise result
            hand_out()
            yield position, result
    finally:
        for step in (_Worker.stop, _Worker.join):
            for worker in (*busy.values(), *idle):
                step(worker)


def _own_core(jobs: int, others: Iterable["_Worker[Any, Any]"]) -> int | None:
    """A worker and its learner take turns, which is quicker if they stay on one core.

    With fewer workers than cores, the system is left to find the free ones.
    """
    cores = os.sched_getaffinity(0) if sys.platform == "linux" else set()
    return min(cores - {other.core for other in others}) if len(cores) == jobs else None


class _Worker(Generic[Task, Result]):
    task: tuple[int, Task]

    def __init__(self, setup: Setup[Task, Result], core: int | None) -> None:
        self.core = core
        self.connection, theirs = multiprocessing.Pipe()
        # Forked, so that the suites are imported and collected once for all workers.
        context = multiprocessing.get_context("fork")
        arguments = (setup, theirs, self.connection, os.getpid(), core)
        self._process = context.Process(target=_work, args=arguments, daemon=True)
        # Blocked until the worker is ready for one.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self._process.start()
        finally:
            theirs.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def give(self, task: tuple[int, Task]) -> None:
        self.task = task
        with suppress(OSError):  # a dead worker is found when its result is read
            self.connection.send(task[1])

    def stop(self) -> None:
        self._process.terminate()

    def join(self) -> None:
        self._process.join(_GRACE_SECONDS)
        self._process.kill()
        self._process.join()
        self.connection.close()


def _work(
    setup: Setup[Task, Result],
    connection: Connection,
    parents_end: Connection,
    parent: int,
    core: int | None,
) -> None:
    parents_end.close()  # so that the parent's death ends the connection
    if sys.platform == "linux":
        die_with_parent(parent)
        if core is not None:
            with suppress(OSError):  # some containers forbid it
                os.sched_setaffinity(0, {core})
    gc.freeze()  # else the first full collection would copy every inherited page
    gc.set_threshold(20_000)  # mocks leave many cycles, and fresh memory is slower than used
    signal.signal(signal.SIGINT, lambda *_: None)  # the parent decides what Ctrl-C means
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with setup() as perform:
            while True:
                connection.send(perform(connection.recv()))
    except (UsageError, GraderError) as error:
        connection.send(error)
    except (KeyboardInterrupt, EOFError, ConnectionError):
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
