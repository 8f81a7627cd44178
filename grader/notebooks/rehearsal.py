"""Runs the instructor's own solutions as a submission, before anyone can lose a mark."""

import math
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nbformat import from_dict
from nbgrader.utils import determine_grade, setenv

from grader.errors import CourseError, GraderError
from grader.notebooks.assignment import Assignment
from grader.notebooks.config import SETTINGS_FILE
from grader.notebooks.execution import CellRun, Execution, Runner, Task, errors_of
from grader.notebooks.marked import MarkedNotebook
from grader.notebooks.masters import Master
from grader.notebooks.nodes import Node, is_test, load_notebook, notebook, role, tag_of
from grader.notebooks.scoring import Rehearsed, Scorer, first_error, is_worth_watching, refusals
from grader.text import listed, one_line

_STUDENT = "solution"
_TRIES = 3
"""A test on random numbers may fail now and then."""
_NOT_AHEAD = {"this", "antigravity", "__hello__"}
_NEVER_ALLOWED = re.compile(
    r"threads or programs|files open|make a link|look up a user|/dev/shm|Operation not permitted"
    r"|cannot execute|: \./\S+: Permission denied"
)
_IMPORT = re.compile(r"^[ \t]*(?:from (\w[\w.]*) )?import ([\w., ]+)", re.MULTILINE)


class _Failure(NamedTuple):
    master: Master
    cell: Node
    cause: str | None
    is_barred: bool
    """Whether confinement stopped a cell up to this one, which must not be tried without it."""


class Rehearsal:
    def __init__(
        self, assignment: Assignment, masters: Sequence[Master], scorer: Scorer, folder: str
    ) -> None:
        self._assignment, self._scorer, self._folder = assignment, scorer, folder
        self._solved = {m: cells for m in masters if (cells := _solved(assignment, m))}
        self._found: dict[Master, Rehearsed] = {}
        self._errors: list[str | None] = []
        self.warnings: list[str] = []

    def of(self, master: Master) -> Rehearsed:
        if master not in self._found:
            self._found[master] = _unrehearsed(master)
        return self._found[master]

    def prove(self, runner: Runner) -> list[str]:
        """Gives the modules that the solutions load. Raises if confinement costs them a mark."""
        execution, failures = self._perform(runner)
        suspects = self._suspects(failures)
        for _ in range(_TRIES - 1):
            if suspects:
                execution, failures = self._perform(runner)
                again = {(each.master, tag_of(each.cell)) for each in failures}
                suspects = [each for each in suspects if (each.master, tag_of(each.cell)) in again]
        if suspects:
            raise CourseError(_explanation(suspects[0]))
        for master in self._solved:
            tests = [f.cell for f in failures if f.master is master and is_test(f.cell)]
            if tests:
                self.warnings.append(
                    f"In {master.file}, your own solution fails {listed(map(tag_of, tests))}, as "
                    f"it does in nbgrader's own kernel ({one_line(_cause(tests[0]))}). "
                    "Once that is mended, autograde again with --force."
                )
        self._errors = errors_of(execution)
        return [name for name in dict.fromkeys(execution.modules) if name not in _NOT_AHEAD]

    def likely_modules(self) -> list[str]:
        """From the import lines, before anything has run."""
        files = self._assignment.source_files
        code = [c["source"] for cells in self._solved.values() for c in cells if "outputs" in c]
        named = {name.partition(".")[0] for name in _imports("\n".join(code))}
        helpers = (path for name, path in files.items() if name.removesuffix(".py") in named)
        code += [path.read_text(errors="replace") for path in helpers]
        own = {name.partition("/")[0].removesuffix(".py") for name in files} | _NOT_AHEAD
        found = dict.fromkeys(_imports("\n".join(code)))
        return [name for name in found if name.partition(".")[0] not in own]

    def repeat(self, runner: Runner) -> list[str] | None:
        """The modules left to load there. None if the solutions fare otherwise."""
        try:
            execution = runner.run(self._task(self._notebooks()))
        except GraderError:  # a module brought the sandbox down as it loaded
            return None
        return execution.modules if errors_of(execution) == self._errors else None

    def trial(self) -> tuple[Task, list[str | None]]:
        """For another machine to prove itself on."""
        return self._task(self._notebooks()), self._errors

    def _notebooks(self) -> list[MarkedNotebook]:
        return [MarkedNotebook(m, list(map(dict, cells))) for m, cells in self._solved.items()]

    def _task(self, notebooks: list[MarkedNotebook]) -> Task:
        assignment = self._assignment
        own = assignment.source_files.keys() - assignment.overwriting_files.keys()
        paths = {name: assignment.source_files[name] for name in own}
        paths |= {master.file: assignment.folder("source") / master.file for master in self._solved}
        files = {name: path.read_bytes() for name, path in paths.items()}
        helpers = {
            n: p.read_bytes() for n, p in assignment.source_files.items() if n.endswith(".py")
        }
        watch = is_worth_watching(files | helpers)
        steps = [self._scorer.steps(each, _STUDENT, watch, None) for each in notebooks]
        return Task(self._folder, files, steps, lists_modules=True)

    def _perform(self, runner: Runner) -> tuple[Execution, list[_Failure]]:
        notebooks = self._notebooks()
        execution = runner.run(self._task(notebooks))
        if execution.failure:
            raise GraderError(execution.failure.partition(": ")[2])
        failures: list[_Failure] = []
        for each, runs in zip(notebooks, execution.notebooks, strict=True):
            found = self._found[each.master] = _unrehearsed(each.master)
            for run in runs:
                found.refused.update(refusals(run))
                found.replaced.update(run.replaced)
                found.wildcards.update(run.wildcards)
            self._scorer.score(each, _STUDENT, runs, found)
            found.outputs = {tag_of(c): c["outputs"] for c in each.cells or () if is_test(c)}
            failures += self._failures(each, runs)
        return execution, failures

    def _failures(self, solved: MarkedNotebook, runs: list[CellRun]) -> Iterator[_Failure]:
        cause, weight, is_barred = None, 0, False
        for name, cell, run in self._scorer.named_runs(solved, runs):
            refused = refusals(run)
            is_barred |= any(self._bars(refusal, run) for refusal in refused)
            # The likeliest cause so far: what ended a cell, then a refusal, then any error.
            if run.stopped and not run.timed_out:
                cause, weight = f"{name} {run.stopped}", 3
            elif refused and (run.error or weight < 3):
                cause, weight = f"{name} tried to {refused[-1]}", 3 if run.error else 2
            elif run.error and not weight and not is_test(cell):
                cause, weight = f"{name} raised {first_error([run.error])}", 1
            if is_test(cell):
                has_failed = _score(cell) < role(cell)["points"]
            else:  # one to be marked by hand would show an error in place of its output
                has_failed = bool(role(cell).get("grade") and run.error and weight > 1)
            if has_failed:
                yield _Failure(solved.master, cell, cause, is_barred)

    def _bars(self, refusal: str, run: CellRun) -> bool:
        """Libraries try much that they can do without. But students' files could hold code."""
        root, coursedir = self._assignment.root.resolve(), self._assignment.coursedir
        steps = (coursedir.submitted_directory, coursedir.autograded_directory)
        if any(Path(refusal.partition(" ")[2]).is_relative_to(root / step) for step in steps):
            return True
        return bool(run.error) and refusal.startswith(("read ", "write ", "use the network"))

    def _suspects(self, failures: list[_Failure]) -> list[_Failure]:
        """Those that are ours, and not the notebook's own."""
        if barred := [each for each in failures if each.is_barred]:
            return barred
        unclear = [each for each in failures if "NotImplementedError" not in _cause(each.cell)]
        scores = self._stock_scores() if unclear else {}
        return [
            each
            for each in unclear
            if scores.get((each.master, tag_of(each.cell)), 0) > _score(each.cell)
        ]

    def _stock_scores(self) -> dict[tuple[Master, str], float]:
        """From nbgrader's own kernel, unconfined. It runs only what the instructor wrote."""
        assignment = self._assignment
        scores: dict[tuple[Master, str], float] = {}
        folder = assignment.folder("autograded", f".rehearsal-{assignment.name}")
        created = [each for each in folder.parents if not each.exists()]
        try:
            source = assignment.folder("source")
            shutil.rmtree(folder, ignore_errors=True)  # that of a run that was killed
            shutil.copytree(source, folder, ignore_dangling_symlinks=True)
            for each in self._notebooks():
                whole = from_dict(notebook(each.cells or [], {}))  # type: ignore[no-untyped-call]
                execute = type(self._scorer.execute)(parent=assignment.converter)
                execute.kernel_name = "python3"
                execute.extra_arguments = [*execute.extra_arguments, "--log-level=CRITICAL"]
                # If it dies there too, the cells that it has not reached earn nothing.
                with suppress(RuntimeError, TimeoutError), setenv(NBGRADER_EXECUTION="autograde"):
                    execute.preprocess(whole, {"metadata": {"path": str(folder)}})
                ran = (c for c in whole.cells if role(c).get("grade") and c.get("execution_count"))
                scores |= {(each.master, tag_of(cell)): _score(cell) for cell in ran}
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # another assignment's marks may have come meanwhile
                for parent in created:
                    parent.rmdir()
        return scores


def _solved(assignment: Assignment, master: Master) -> list[Node]:
    """The master with the source's answers. Tests are the gradebook's, as they are for students."""
    path = assignment.folder("source") / master.file
    if not path.is_file():
        return []
    source = load_notebook(path)["cells"]
    answers = {tag_of(cell): cell["source"] for cell in source if role(cell).get("solution")}
    return [c | {"source": answers.get(tag_of(c), c["source"])} for c in master.cells]


def _unrehearsed(master: Master) -> Rehearsed:
    """A test's own wildcards are no trick, also where no solution gets as far as to meet them."""
    code = "\n".join(cell["source"] for cell in master.cells if tag_of(cell) in master.fixed)
    classes = set(re.findall(r"\bclass (\w+)", code)) if "__eq__" in code else set()
    return Rehearsed(wildcards=classes | ({"_ANY"} if re.search(r"\bANY\b", code) else set()))


def _imports(code: str) -> Iterator[str]:
    """`from a import b` gives a and a.b, which may be a module."""
    for package, names in _IMPORT.findall(code):
        words = [name.split()[0] for name in names.split(",") if name.strip()]
        yield from [package, *(f"{package}.{word}" for word in words)] if package else words
    if "%matplotlib" in code or "%pylab" in code:
        yield "matplotlib.pyplot"


def _score(cell: Node) -> float:
    """An answer that is marked by hand counts as 1 if it ran through."""
    if not is_test(cell):
        return float(not first_error(cell["outputs"]))
    try:
        return float(determine_grade(from_dict(cell))[0] or 0)  # type: ignore[no-untyped-call]
    except (ValueError, KeyError):  # its value is no mark, which each submission is flagged for
        return math.inf


def _cause(cell: Node) -> str:
    stderr = (output["text"] for output in cell["outputs"] if output.get("name") == "stderr")
    return first_error(cell["outputs"]) or next(stderr, "its value is less than its points")[:200]


def _explanation(failure: _Failure) -> str:
    refusal = failure.cause or ""
    lines = [
        f"Nothing was marked: in {failure.master.file}, your own solution fails "
        f"cell {tag_of(failure.cell)} when it is confined.",
        f"  {one_line(_cause(failure.cell))}",
        *([f"  {one_line(refusal).rstrip('.')}."] if refusal else []),
        _remedy(refusal),
    ]
    return "\n".join(lines)


def _remedy(refusal: str) -> str:
    action, _, target = refusal.partition(" tried to ")[2].partition(" ")
    setting = f"Set this at the top of {SETTINGS_FILE}, in the course folder:\n  "
    if action == "read":
        folder = Path(target) if Path(target).is_dir() else Path(target).parent
        return f'{setting}readable = ["{folder}"]'
    if action == "run":
        return f'{setting}programs = ["{target}"]'
    if "memory" in refusal or "folder" in refusal:
        return f"Raise memory_mib or folder_mib at the top of {SETTINGS_FILE}."
    if _NEVER_ALLOWED.search(refusal):
        return "No setting allows that: do without it, or leave this to `nbgrader autograde`."
    if action == "write":
        return "Cells may write only in their own folder: use a relative path, or `tempfile`."
    if "network" in refusal:
        return (
            "Cells can't use the network. Put what this one fetches beside the source notebook, "
            "or leave the assignment to `nbgrader autograde`."
        )
    return (
        f"At the top of {SETTINGS_FILE}, in the course folder, list what it needs:\n"
        '  readable = ["/a/folder/of/data"]\n  programs = ["a-program"]\n'
        '  environment = ["A_VARIABLE"]'
    )
