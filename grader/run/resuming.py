"""Marks a class through a journal, so that a run which was stopped goes on where it was."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing

from grader.lms.cohort import Entry
from grader.marking.runs import Run, versions
from grader.reports.progress import Progress
from grader.run.journal import Journal, Stored, digest
from grader.submissions import Submission
from grader.text import counted


def mark_entries(run: Run, entries: Sequence[Entry], jobs: int | None, journal: Journal) -> Stored:
    keys: list[str] = []
    sent: list[tuple[str, Entry]] = []
    course = run.course.hash  # now, before anyone can edit what is about to be loaded
    progress = Progress(len(entries))

    def unmarked() -> Iterator[Submission]:
        conditions = (course, run.seed, run.confined, versions())
        for entry in entries:
            submission = entry.read(run.course, entry.id)
            keys.append(digest(conditions, submission, entry.late, entry.notes))
            if journal.has_final(keys[-1]):
                progress.keep()
            else:
                sent.append((keys[-1], entry))
                yield submission

    if journal.resumed:
        print(f"Resuming an unfinished run, with its seed {run.seed}.", file=sys.stderr)
    with progress, closing(run.mark_all(unmarked(), len(entries), jobs)) as results:
        for position, result in results:
            key, entry = sent[position]
            journal.put(key, entry.complete(result))
            progress.advance()
    if journal.resumed:
        print(f"{counted(progress.kept, 'result')} carried over.", file=sys.stderr)
    return Stored(journal, keys)
