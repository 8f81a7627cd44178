"""Marks the notebook that `init` made, with its course's suites."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from grader.api import WarmMarker
from grader.notebooks import feedback
from grader.notebooks.assignment import EXCHANGE_FILES, Assignment, HandIn
from grader.notebooks.marked import MarkedNotebook
from grader.notebooks.masters import Master
from grader.notebooks.nodes import Node, code_cell, tag_of
from grader.notebooks.rebuilding import rebuild
from grader.results import SubmissionResult
from grader.submissions import Submission, is_untouched, read_files, unreadable
from grader.submissions.notebook.cells import answer_tag, test_tag
from grader.submissions.notebook.reading import Notebook


class SuiteMarking:
    def __init__(self, assignment: Assignment, master: Master, masters: Sequence[Master]) -> None:
        assert assignment.course
        self._assignment, self._course, self._master = assignment, assignment.course, master
        self._not_ours = {other.file for other in masters if other is not master}
        self._not_ours |= {*assignment.overwriting_files, *EXCHANGE_FILES}
        self.confined = True

    def mark_all(
        self, hand_ins: Sequence[HandIn], jobs: int | None, cluster: str | None
    ) -> Generator[tuple[HandIn, MarkedNotebook | str], None, None]:
        """As they finish. In place of a notebook may come the grader's own failure."""
        waiting: dict[int, tuple[Submission, Notebook | None]] = {}

        def submissions() -> Iterator[Submission]:
            for position, hand_in in enumerate(hand_ins):
                waiting[position] = self._read(hand_in)
                yield waiting[position][0]

        with closing(self._marker(cluster)) as marker:
            results = marker.mark_each(submissions(), len(hand_ins), self._assignment.seed, jobs)
            with closing(results):
                for position, result in results:
                    yield hand_ins[position], self._in_cells(result, *waiting.pop(position))
            self.confined = bool(marker.sandbox())

    def _marker(self, cluster: str | None) -> WarmMarker:
        assignment, tests = self._assignment, self._master.suite_tests
        only = [item.id for tag, item in assignment.item_by_tag.items() if tag in tests]
        if not cluster:
            return WarmMarker(self._course, only, unconfined=assignment.settings.unconfined)
        from grader.run.cluster import ClusterMarker

        return ClusterMarker(cluster, self._course, only, unconfined=assignment.settings.unconfined)

    def _read(self, hand_in: HandIn) -> tuple[Submission, Notebook | None]:
        if hand_in.unreadable:
            return unreadable(hand_in.student, hand_in.unreadable), None
        files = [file for file in hand_in.files if str(file.path) not in self._not_ours]
        return read_files(files, self._course, hand_in.student)

    def _in_cells(
        self, result: SubmissionResult, submission: Submission, shown: Notebook | None
    ) -> MarkedNotebook | str:
        master = self._master
        if result.status == "grader_error":
            return str(result.message)
        if result.score is None:
            return MarkedNotebook(master, unreadable=result.message)
        answers = {answer_tag(name): c for name, c in shown.answers.cells.items()} if shown else {}
        rebuilt = rebuild(master, shown.cells if shown else [], answers)
        notebook = MarkedNotebook(master, rebuilt.cells, lost_answers=rebuilt.lost_answers)
        notebook.scores = dict.fromkeys(master.suite_tests, 0.0)
        notebook.submitted_as = shown.path.stem if shown else None
        notebook.details.items = list(result.items)
        # Each says that something was passed over, which matters only if marks were lost.
        notes = notebook.details.notes if result.reaches(100) else notebook.details.flags
        notes += result.notes
        for item in result.items:
            # The points are the cell's, which the instructor may have changed.
            tag = test_tag(item.id)
            place, points = _place(rebuilt.cells, tag), master.points[tag]
            share = 1 if item.status == "passed" else item.score / item.max_score
            notebook.scores[tag] = score = points if share >= 1 else round(points * share, 6)
            rebuilt.cells[place]["outputs"] = feedback.test_outputs(item, score, points)
            if item.kind == "exercise" and not (shown and item.id in shown.marked):
                rebuilt.cells[place:place] = self._work_from_elsewhere(submission, item.id)
        return notebook

    def _work_from_elsewhere(self, submission: Submission, exercise: str) -> list[Node]:
        """The marker should see the code that was marked."""
        chunks = submission.modules.get(exercise, ())
        if is_untouched(chunks, exercise, self._course):
            return []
        return [code_cell(f"# Marked for {exercise}: {c.file}\n{c.text}") for c in chunks if c.text]


def _place(cells: list[Node], tag: str) -> int:
    return next(place for place, cell in enumerate(cells) if tag_of(cell) == tag)
