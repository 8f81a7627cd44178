import multiprocessing
import os
import signal
from contextlib import nullcontext
from functools import partial

import pytest

from classes.samples import wait_for
from grader.errors import CourseError
from grader.marking.capacity import default_jobs
from grader.marking.pool import run_tasks
from support import write_files


def pool(perform, tasks, jobs=2):
    return run_tasks(tasks, lambda: nullcontext(perform), jobs, lambda task: f"lost {task}")


def test_a_slow_task_holds_up_no_others(tmp_path):
    def perform(task):
        if task == 0:
            wait_for((tmp_path / "go").exists)
        return task * 2

    results = pool(perform, range(6))
    assert [next(results) for _ in range(5)] == [(n, n * 2) for n in range(1, 6)]
    (tmp_path / "go").touch()
    assert list(results) == [(0, 0)]


def test_a_task_is_retried_when_its_worker_dies_but_not_for_ever(tmp_path):
    def perform(task):
        tried = tmp_path / task
        if task == "always" or (task == "once" and not tried.exists()):
            tried.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return task

    found = dict(pool(perform, ["once", "always", "never"]))
    assert found == {0: "once", 1: "lost always", 2: "never"}


def test_a_broken_course_ends_the_run_and_every_worker():
    def perform(task):
        raise CourseError("broken")

    before = set(multiprocessing.active_children())
    with pytest.raises(CourseError, match="broken"):
        list(pool(perform, range(9)))
    assert set(multiprocessing.active_children()) <= before


def test_tasks_are_taken_just_ahead_of_need():
    tasks = iter(range(100))
    results = pool(str, tasks)
    next(results)
    results.close()
    assert next(tasks) == 4


@pytest.mark.parametrize("limit", [{"cpu.max": "50000 100000"}, {"memory.max": str(768 * 2**20)}])
def test_a_containers_limits_set_the_number_of_workers(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(2))
    assert default_jobs(512, tmp_path) == 2
    with open("/proc/self/cgroup") as groups:  # noqa: PTH123
        controllers = groups.readline().split(":")[1]
    write_files(tmp_path / controllers, limit)
    assert default_jobs(512, tmp_path) == 1


def test_with_a_worker_for_each_core_each_keeps_to_its_own():
    cores = os.sched_getaffinity(0)

    def kept_to(jobs):
        setup = partial(nullcontext, lambda _: frozenset(os.sched_getaffinity(0)))
        return {result for _, result in run_tasks(range(jobs), setup, jobs, str)}

    assert kept_to(len(cores)) == {frozenset([core]) for core in cores}
    assert kept_to(len(cores) + 1) == {frozenset(cores)}
