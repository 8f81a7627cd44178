"""Gives each cell what nbgrader gives it, and flags the marks that a person should look at."""

import re
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from nbconvert.preprocessors import ClearMetadataPreprocessor
from nbformat import NotebookNode, from_dict
from nbgrader import preprocessors as stock
from nbgrader.utils import compute_checksum, determine_grade
from traitlets.utils.importstring import import_item

from grader.errors import UsageError
from grader.notebooks.assignment import Assignment
from grader.notebooks.execution import CellRun, Step
from grader.notebooks.marked import MarkedNotebook
from grader.notebooks.nodes import Node, error_output, is_test, role, tag_of
from grader.sandbox.limits import MAX_OPEN_FILES
from grader.text import listed, one_line, shortened

# grader does the work of these itself, once for the whole class where it can.
_REPLACED = (
    *(stock.ClearOutput, stock.DeduplicateIds, stock.OverwriteKernelspec, stock.OverwriteCells),
    *(stock.CheckCellMetadata, stock.Execute, stock.SaveAutoGrades, stock.AssignLatePenalties),
)
_DENIED = re.compile(r".*(?:Permission denied|Operation not permitted).*")
_LIMITS = {
    "File too large": "write more to its folder",
    "Too many open files": f"keep more than {MAX_OPEN_FILES} files open",
    "getpwuid()": "look up a user",
}
"""By a part of the error's message, what a cell tried to do."""
_NOT_RUN = re.compile(r"sh: (?:line )?\d+: (?:/\S*/)?([\w.+-]+): Permission denied")
_HARMLESS_ARGUMENT = re.compile(
    r"--(?:HistoryManager\.|InlineBackend\.|log-level|matplotlib.inline)"
)
_HARMLESS = re.compile(r"read (?:/(?:proc|sys|etc|dev)(?:/|$)|.*/grader/sandbox/)")
"""Libraries look at the system, and a traceback at our own frames."""
_LOOKS_LIKE_A_MARK = re.compile(r"(?:np\.)?False_?|nan|-[\d.e-]+|np\.\w+\([^()]*\)|array\([\d.]+\)")
_MAY_EQUAL_ANYTHING = re.compile(rb"__eq__|__ne__|\bANY\b")


@dataclass
class Rehearsed:
    """What happened in one notebook with the instructor's own solutions. None of it is suspect."""

    outputs: dict[str, list[Node]] = field(default_factory=dict)
    """By test cell."""
    refused: set[str] = field(default_factory=set)
    replaced: set[str] = field(default_factory=set)
    wildcards: set[str] = field(default_factory=set)


class Scorer:
    """Follows the course's settings for nbgrader's preprocessors, and runs any that it adds."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment, converter = assignment, assignment.converter
        self.execute = stock.Execute(parent=converter)
        sanitizing, autograding = (
            [import_item(step) if isinstance(step, str) else step for step in steps]
            for steps in (converter.sanitize_preprocessors, converter.autograde_preprocessors)
        )
        self._check([*sanitizing, *autograding])
        split = autograding.index(stock.Execute)
        self._before = self._instances([*sanitizing, *autograding[:split]])
        self._after = self._instances(autograding[split:])

    def _check(self, steps: list[Any]) -> None:
        name = self._assignment.name
        if not (self.execute.enabled and {stock.Execute, stock.SaveAutoGrades} <= set(steps)):
            raise UsageError(
                f"nbgrader is set not to run {name} with its own Execute and SaveAutoGrades, "
                "so grader can't give the same marks: leave this assignment to nbgrader."
            )
        for argument in self.execute.extra_arguments:
            if argument.startswith("-") and not _HARMLESS_ARGUMENT.match(argument):
                raise UsageError(
                    f"grader can't give its kernel {argument}, of Execute.extra_arguments: do "
                    f"that in a cell, or leave {name} to nbgrader."
                )
        for place, step in enumerate(steps):
            is_variant = isinstance(step, type) and issubclass(step, _REPLACED)
            if step not in _REPLACED and (is_variant or stock.SaveAutoGrades in steps[:place]):
                raise UsageError(
                    f"The preprocessor {getattr(step, '__name__', step)} changes or follows a step "
                    f"that grader replaces: leave {name} to nbgrader."
                )

    def _instances(self, steps: list[Any]) -> list[Any]:
        converter = self._assignment.converter
        made = [
            s(parent=converter) if isinstance(s, type) else s for s in steps if s not in _REPLACED
        ]
        return [
            step
            for step in made
            if getattr(step, "enabled", True) and type(step) is not ClearMetadataPreprocessor
        ]

    def steps(
        self, notebook: MarkedNotebook, student: str, watch: bool, rehearsed: Rehearsed | None
    ) -> list[Step]:
        """With no `rehearsed`, this is the rehearsal."""
        self._preprocess(notebook, student, self._before)
        keep = None if rehearsed is None else sorted(rehearsed.replaced)
        return [
            Step(cell["source"], is_test(cell), watch and is_test(cell), keep, self._timeout(cell))
            for _, cell in self._runnable(notebook)
        ]

    def score(
        self, notebook: MarkedNotebook, student: str, runs: list[CellRun], rehearsed: Rehearsed
    ) -> None:
        cells = list(self._runnable(notebook))
        _attach_outputs([cell for _, cell in cells], runs, rehearsed)
        self._preprocess(notebook, student, self._after)
        ran = {tag_of(cell) for _, cell in cells}
        for cell in notebook.cells or ():
            if is_test(cell) and tag_of(cell) not in notebook.master.suite_tests:
                _score_test(notebook, cell, tag_of(cell) in ran, rehearsed)
        for place, run in enumerate(runs):
            if _is_eventful(run):
                later = [tag_of(cell) for _, cell in cells[place:] if is_test(cell)]
                lost = [t for t in later if notebook.scores.get(t, 0) < notebook.master.points[t]]
                _flag_events(notebook, cell_name(*cells[place]), run, lost, rehearsed)

    def named_runs(
        self, notebook: MarkedNotebook, runs: list[CellRun]
    ) -> Iterator[tuple[str, Node, CellRun]]:
        for (number, cell), run in zip(self._runnable(notebook), runs, strict=True):
            yield cell_name(number, cell), cell, run

    def _runnable(self, notebook: MarkedNotebook) -> Iterator[tuple[int, Node]]:
        """Each with the number that its prompt will show."""
        left_out = notebook.lost_answers | notebook.master.suite_tests
        skip = self.execute.skip_cells_with_tag
        code = (c for c in notebook.cells or () if c["cell_type"] == "code" and c["source"].strip())
        return enumerate(
            (c for c in code if tag_of(c) not in left_out and skip not in _tags(c)), start=1
        )

    def _timeout(self, cell: Node) -> float | None:
        by_cell = self.execute.timeout_func
        seconds = by_cell(from_dict(cell)) if by_cell else self.execute.timeout  # type: ignore[no-untyped-call]
        return seconds if seconds and seconds > 0 else None

    def _preprocess(self, notebook: MarkedNotebook, student: str, steps: list[Any]) -> None:
        assignment, master = self._assignment, notebook.master
        names = {"student": student, "assignment": assignment.name, "notebook": master.name}
        resources = {
            "nbgrader": names | {"db_url": assignment.coursedir.db_url},
            "metadata": {"name": master.name, "path": str(assignment.folder("submitted", student))},
        }
        for step in steps:
            if type(step) in (stock.LimitOutput, stock.IgnorePattern):  # they need only outputs
                for cell in notebook.cells or ():
                    if cell.get("outputs"):
                        shallow = _with_attributes(cell)
                        cell["outputs"] = step.preprocess_cell(shallow, resources, 0)[0].outputs
            else:
                whole = from_dict(master.released | {"cells": notebook.cells})  # type: ignore[no-untyped-call]
                notebook.cells = step(whole, resources)[0].cells


def is_worth_watching(files: Mapping[str, bytes]) -> bool:
    """Looking out for an object that equals everything slows a test down."""
    code = (content for name, content in files.items() if name.endswith((".py", ".ipynb")))
    return any(map(_MAY_EQUAL_ANYTHING.search, code))


def score_answers(notebook: MarkedNotebook) -> None:
    """An answer that was left as it was released earns 0. Any other is left to a person."""
    for cell in notebook.cells or ():
        tag, labels = tag_of(cell), role(cell)
        if labels.get("solution") and tag not in notebook.lost_answers:
            node = _with_attributes(cell)
            if compute_checksum(node) == labels.get("checksum"):
                notebook.untouched.add(tag)
            if labels["grade"] and (score := determine_grade(node)[0]) is not None:
                notebook.scores[tag] = float(score)


def refusals(run: CellRun) -> list[str]:
    """What confinement kept from the cell, each completing "it tried to …"."""
    found = [each for each in run.refused if not _HARMLESS.match(each)]
    if run.error and run.error["ename"] == "MemoryError":
        found.append("use more memory")
    elif run.error and (limits := [v for k, v in _LIMITS.items() if k in run.error["evalue"]]):
        found += limits
    elif not found:  # C code and programs go unseen, but they complain
        texts = (o.get("text") or o.get("evalue") or "" for o in run.outputs)
        denials = (_DENIED.search(text) for text in texts if "ermi" in text)
        found += [_denied(denial[0].strip()) for denial in denials if denial][:1]
    return found


def _denied(complaint: str) -> str:
    if (program := _NOT_RUN.search(complaint)) and shutil.which(program[1]):
        return f"run {program[1]}"
    return f"do what gave “{shortened(complaint, 150)}”"


def cell_name(number: int, cell: Node) -> str:
    return f"Cell {tag_of(cell)}" if role(cell) else f"Cell In [{number}]"


class _Attributes(NotebookNode):
    """Spares the deep copy that a `NotebookNode` makes of all that it is given."""

    __setitem__ = dict.__setitem__


def _with_attributes(cell: Node) -> Any:
    outputs = [_Attributes(output) for output in cell.get("outputs", ())]  # type: ignore[no-untyped-call]
    metadata = _Attributes(nbgrader=_Attributes(role(cell)))  # type: ignore[no-untyped-call]
    return _Attributes(cell, outputs=outputs, metadata=metadata)  # type: ignore[no-untyped-call]


def _tags(cell: Node) -> list[str]:
    return list(cell["metadata"].get("tags", ()))


def _attach_outputs(cells: list[Node], runs: list[CellRun], rehearsed: Rehearsed) -> None:
    displays: dict[str, list[Node]] = {}
    for number, (cell, run) in enumerate(zip(cells, runs, strict=True), start=1):
        outputs = [dict(output) for output in run.outputs]
        for output in outputs:
            if "data" in output:
                output["metadata"] = output["metadata"] or {}
                displays.setdefault(output.pop("display_id"), []).append(output)
            if output["output_type"] == "execute_result":
                output["execution_count"] = number
        for update in run.updates:
            for output in displays.get(update["display_id"] or "", ()):
                output.update(data=update["data"], metadata=update["metadata"] or {})
        # As in nbgrader, an error counts even if its traceback was silenced.
        if run.error and run.error not in outputs:
            outputs.append(run.error)
        if run.timed_out:
            outputs.append(error_output("CellTimeoutError", "No reply from kernel before timeout"))
        if run.stopped:
            outputs.append(error_output("DeadKernelError", f"The cell {run.stopped}."))
        if is_test(cell) and (trick := _trick(run, rehearsed)):
            outputs.insert(0, error_output("AssertionError", f"The code under test {trick}."))
        cell.update(outputs=outputs, execution_count=number)


def _trick(run: CellRun, rehearsed: Rehearsed) -> str | None:
    if wildcards := set(run.wildcards) - rehearsed.wildcards:
        return f"gave an object of the class {min(wildcards)}, which equals everything"
    return "called exit()" if run.exited and not run.error else None


def _score_test(notebook: MarkedNotebook, cell: Node, ran: bool, rehearsed: Rehearsed) -> None:
    tag, points = tag_of(cell), role(cell)["points"]
    if cell["cell_type"] != "code":
        return
    if not ran and cell["source"].strip():
        cell["outputs"] = [error_output("NotRun", "This test is tagged to be skipped.")]
        notebook.flag(f"Cell {tag} is tagged to be skipped, so it earns nothing.", tag)
    try:
        notebook.scores[tag] = score = float(determine_grade(_with_attributes(cell))[0])
    except (ValueError, KeyError, TypeError):  # nbgrader would give up the whole submission
        notebook.flag(f"Cell {tag} ends in a value that is no mark from 0 to {points:g}.", tag)
        return
    outputs, model = cell["outputs"], rehearsed.outputs.get(tag, [])
    error, value = first_error(outputs), _value(outputs)
    if error and score < points:
        notebook.details.errors[tag] = error
    if error and score:
        notebook.flag(f"Cell {tag} keeps the mark that it gave before it failed.", tag)
    elif error and error == first_error(model) and "NotImplementedError" not in error:
        notebook.flag(f"Cell {tag} fails in the same way with the instructor's solution.", tag)
    elif not error and score < points and any(o.get("name") == "stderr" for o in outputs):
        notebook.details.errors[tag] = "A warning, or other text on stderr"
        notebook.flag(f"Cell {tag} lost its marks only to a warning, or text on stderr.", tag)
    elif points and value != _value(model) and _LOOKS_LIKE_A_MARK.fullmatch(value):
        notebook.flag(f"Cell {tag} ends in {shortened(value, 40)}, which earns full marks.", tag)


def first_error(outputs: list[Node]) -> str | None:
    errors = (f"{o['ename']}: {o['evalue']}" for o in outputs if o["output_type"] == "error")
    return next((shortened(error.strip(": \n"), 300) for error in errors), None)


def _value(outputs: list[Node]) -> str:
    results = (o["data"].get("text/plain") for o in outputs if o["output_type"] == "execute_result")
    return str(next(results, ""))


def _is_eventful(run: CellRun) -> bool:
    is_broken = run.stopped or run.timed_out or run.exited or _is_silenced(run)
    return bool(is_broken or run.replaced or run.wildcards or refusals(run))


def _is_silenced(run: CellRun) -> bool:
    """IPython reports a few kinds of error on stderr."""
    return bool(run.error) and not any(o == run.error or "name" in o for o in run.outputs)


def _flag_events(
    notebook: MarkedNotebook, name: str, run: CellRun, lost: list[str], rehearsed: Rehearsed
) -> None:
    """`lost` are the tests, from this cell on, that lost marks."""
    if run.timed_out:
        notebook.flag(f"{name} ran out of time.", *lost)
    elif run.stopped:
        notebook.flag(f"{name} {run.stopped}.", *lost)
    elif run.exited:
        notebook.flag(f"{name} called exit().", *lost)
    elif lost and _is_silenced(run):
        notebook.flag("Tracebacks were silenced. A failed test still earns nothing.")
    if run.wildcards and (trick := _trick(run, rehearsed)):
        notebook.flag(f"{name} earns nothing: the code {trick}.", *lost[:1])
    if replaced := sorted(set(run.replaced) - rehearsed.replaced):
        notebook.flag(one_line(f"The code replaced {listed(replaced, 3)}, which was undone."))
    refused = [each for each in refusals(run) if each not in rehearsed.refused]
    if refused and lost:
        notebook.flag(one_line(f"{name} tried to {refused[0]}, which is not allowed."), *lost)
