"""Marks notebooks by running their cells: a rehearsal first, then the class on a warm sandbox."""

import math
import os
import re
import shutil
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel

from grader.errors import UsageError
from grader.marking.capacity import default_jobs
from grader.marking.runs import share_among
from grader.notebooks.assignment import Assignment
from grader.notebooks.config import SETTINGS_FILE
from grader.notebooks.execution import Execution, Runner, Setup, Task, open_on_worker
from grader.notebooks.marked import Marked
from grader.notebooks.masters import Master
from grader.notebooks.rehearsal import Rehearsal
from grader.notebooks.scoring import Scorer, is_worth_watching
from grader.sandbox.limits import Limits
from grader.sandbox.settings import Settings

_USUAL_PROGRAMS = """
    sh bash env ls cat head tail wc echo printf pwd cp mv rm mkdir rmdir touch chmod sort uniq cut
    tr tee paste grep sed awk find xargs diff cmp date sleep seq du stat basename dirname which
    true false test uname tar gzip gunzip zcat unzip
"""
_WORTH_WARMING = 4
"""With fewer submissions, importing ahead costs more than it saves."""
_IMPORTS_IN_A_START = 1000
"""Starting another sandbox takes about as long as importing so many modules."""


class KernelMarking:
    def __init__(self, assignment: Assignment, masters: Sequence[Master]) -> None:
        self._assignment, self._masters = assignment, masters
        self._scorer = Scorer(assignment)
        self._setup = _setup(assignment, masters, self._scorer)
        self._rehearsal = Rehearsal(assignment, masters, self._scorer, self._place("solution"))
        self.warnings = self._rehearsal.warnings
        self.confined = True
        self._runners = ExitStack()

    def __enter__(self) -> "KernelMarking":
        return self

    def __exit__(self, *error: object) -> None:
        self._runners.close()

    def start(self, count: int) -> None:
        """Has the sandboxes start up in the background, for at most so many submissions."""
        self._plain = self._runner([])
        likely = self._rehearsal.likely_modules()
        self._warm = self._runner(likely) if likely and count >= _WORTH_WARMING else None

    def rehearse(self) -> list[str]:
        self._rehearsal.prove(self._plain)
        return self.warnings

    def _runner(self, modules: list[str]) -> Runner:
        sandbox = replace(self._setup.sandbox, options={"modules": modules})
        return self._runners.enter_context(Runner(replace(self._setup, sandbox=sandbox)))

    def _fastest_runner(self, count: int) -> Runner:
        """One that has imported the solution's modules ahead, if that changes nothing."""
        modules = self._rehearsal.prove(self._plain)
        runner, missing = self._plain, modules
        if self._warm and (left := self._rehearsal.repeat(self._warm)) is not None:
            runner, missing = self._warm, left
        elif self._warm:
            return runner
        if count >= _WORTH_WARMING and len(missing) * count > _IMPORTS_IN_A_START:
            warmer = self._runner(modules)
            return runner if self._rehearsal.repeat(warmer) is None else warmer
        return runner

    def mark_all(
        self, submissions: Iterable[Marked], count: int, jobs: int | None, cluster: str | None
    ) -> Generator[Marked, None, None]:
        """As they finish. `count` is how many will come."""
        waiting: dict[int, Marked] = {}

        def tasks() -> Iterator[Task]:
            for position, marked in enumerate(submissions):
                waiting[position] = marked
                yield self._task(marked)

        runner = self._fastest_runner(count)
        if cluster:
            results = self._on_cluster(cluster, runner.setup, tasks(), jobs)
        else:
            jobs = jobs or default_jobs(runner.setup.sandbox.limits.memory_mib // 2)
            results = share_among(runner, Runner.run, tasks(), count, _lost, jobs)
        with closing(results):
            for position, execution in results:
                yield self._finish(waiting.pop(position), execution)

    def _place(self, student: str) -> str:
        """Where nbgrader would run it, from the folder above the course."""
        folder = Path(os.path.normpath(self._assignment.folder("autograded", student)))
        above = self._assignment.root.parent
        return folder.relative_to(
            above if folder.is_relative_to(above) else folder.anchor
        ).as_posix()

    def _task(self, marked: Marked) -> Task:
        student = marked.hand_in.student
        notebooks = [each for each in marked.notebooks if each.cells and each.master.needs_kernel]
        # As they were handed in, so with no hidden test.
        files = marked.files | {n.master.file: n.content for n in marked.notebooks if n.content}
        watch = is_worth_watching(files)
        steps = [
            self._scorer.steps(each, student, watch, self._rehearsal.of(each.master))
            for each in notebooks
        ]
        return Task(self._place(student), files, steps)

    def _finish(self, marked: Marked, execution: Execution) -> Marked:
        marked.failure = marked.failure or execution.failure
        if marked.failure:
            return marked
        self.confined &= execution.confined
        notebooks = [each for each in marked.notebooks if each.cells and each.master.needs_kernel]
        for notebook, runs in zip(notebooks, execution.notebooks, strict=True):
            rehearsed = self._rehearsal.of(notebook.master)
            self._scorer.score(notebook, marked.hand_in.student, runs, rehearsed)
        marked.written = execution.written
        return marked

    def _on_cluster(
        self, address: str, setup: Setup, tasks: Iterable[Task], jobs: int | None
    ) -> Generator[tuple[int, Execution], None, None]:
        from grader.run.cluster import run_on_cluster

        files = {name: path.read_bytes() for name, path in setup.files.items()}
        opening = partial(open_on_worker, setup, *self._rehearsal.trial())
        return run_on_cluster(address, files, opening, tasks, _lost, jobs)


def _lost(task: Task) -> Execution:
    return Execution(failure="The grader failed, and gave no mark: its worker died on every try.")


def _setup(assignment: Assignment, masters: Sequence[Master], scorer: Scorer) -> Setup:
    kernel_environment = _kernel_environment(assignment, masters, scorer)
    settings, root = assignment.settings, assignment.root
    readable = [
        Path(os.path.normpath(root / Path(path).expanduser())) for path in settings.readable
    ]
    private = [assignment.folder(step) for step in ("source", "submitted", "autograded")]
    private += [root / "gradebook.db", *([assignment.course.root] if assignment.course else [])]
    for path in readable:
        if not path.exists():
            raise UsageError(f"{SETTINGS_FILE}: readable: {path} does not exist.")
        if any(secret.resolve().is_relative_to(path.resolve()) for secret in private):
            raise UsageError(
                f"{SETTINGS_FILE}: readable: {path} holds solutions, marks or students' work: "
                "name only the folder or file with the data."
            )
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    limits = Limits(
        call_cpu_seconds=math.inf,  # each cell is given its own
        call_clock_seconds=math.inf,
        exercise_cpu_seconds=math.inf,
        memory_mib=settings.memory_mib,
        folder_mib=settings.folder_mib,
        folder_files=10_000,
    )
    sandbox = Settings(
        (),
        limits,
        settings.confinement,
        (str(root), *map(str, private)),
        service="kernel",
        any_package=True,
        readable=tuple(map(str, readable)),
        programs=(*_USUAL_PROGRAMS.split(), sys.executable, *_scripts(masters), *settings.programs),
    )
    near = (path for path in readable if path.is_relative_to(root.parent))
    linked = {*root.iterdir(), *(root.parent / p.relative_to(root.parent).parts[0] for p in near)}
    links = {PurePosixPath(path.relative_to(root.parent)).as_posix(): str(path) for path in linked}
    passed = {name: os.environ[name] for name in settings.environment if name in os.environ}
    environment = {"PATH": search_path, "NBGRADER_EXECUTION": "autograde", "USER": "student"}
    environment["SHLVL"] = "1"  # or `bash -c` takes itself for remote, and tries /etc/bash.bashrc
    if os.environ.get("SHELL", "").endswith(("bash", "zsh")) and shutil.which("bash"):
        environment["SHELL"] = "bash"  # IPython runs `!` lines with it
    return Setup(
        sandbox, assignment.overwriting_files, links, environment | passed | kernel_environment
    )


def _scripts(masters: Sequence[Master]) -> Iterator[str]:
    """This Python's commands that the cells name, such as `pytest`: `python -m` does as much."""
    code = (c["source"] for master in masters for c in master.cells if c["cell_type"] == "code")
    words = set(re.findall(r"[\w-]+", " ".join(code)))
    for path in Path(sys.executable).parent.iterdir():
        if path.name in words:
            with suppress(OSError), path.open("rb") as file:
                if re.match(rb"#!.*python", file.read(1000)):
                    yield str(path)


def _kernel_environment(
    assignment: Assignment, masters: Sequence[Master], scorer: Scorer
) -> dict[str, str]:
    """Refuses any kernel but this Python, which also stands in for one that isn't installed."""
    environment: dict[str, str] = {}
    for master in masters:
        stated = master.released["metadata"].get("kernelspec", {})
        name = scorer.execute.kernel_name or stated.get("name") or "python3"
        language, program = stated.get("language") or "python", "python"
        with suppress(NoSuchKernel):
            kernel = KernelSpecManager().get_kernel_spec(name)
            language, program = kernel.language, kernel.argv[0]
            environment |= {key: os.path.expandvars(text) for key, text in kernel.env.items()}
        if not language.lower().startswith("python"):
            raise UsageError(
                f"{master.file} needs the kernel {name}, for {language}, from its first cell on. "
                "grader runs only Python: leave this assignment to `nbgrader autograde`."
            )
        if not (_is_this_python(program) or assignment.settings.use_this_python):
            raise UsageError(
                f"{master.file} needs the kernel {name}, which runs {program}. Install grader "
                f"there and run it from there; or, if {sys.executable} has the same packages, "
                f"set use_this_python = true at the top of {SETTINGS_FILE}."
            )
    return environment


def _is_this_python(program: str) -> bool:
    """Jupyter runs its own for a bare name."""
    major, minor = sys.version_info[:2]
    bare = ("python", f"python{major}", f"python{major}.{minor}")
    return (
        program in bare or Path(program).parent.resolve() == Path(sys.executable).parent.resolve()
    )
