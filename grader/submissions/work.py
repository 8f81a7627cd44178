"""The work that has been found in a submission so far. Work never gives way to a stub."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from grader.course import Course
from grader.course.answers import ANSWERS_FILE
from grader.sandbox.source import Chunk
from grader.submissions.blanks import is_blank_sheet, is_foreign_sheet, is_stub
from grader.submissions.sources import unambiguous
from grader.text import listed

if TYPE_CHECKING:
    from grader.submissions.notebook.reading import Recovered

_DEFINITION = re.compile(r"^(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=)", re.MULTILINE)


class Work:
    def __init__(
        self, course: Course, named: dict[str, Chunk], answers: bytes | None, notes: list[str]
    ) -> None:
        """`named` has the files that are named after their exercises."""
        self.modules: dict[str, Sequence[Chunk]] = {name: [chunk] for name, chunk in named.items()}
        self.answers, self.notes = answers, notes
        self._course = course
        self._stubs = {name for name, chunk in named.items() if is_stub(chunk, name, course)}

    @property
    def missing(self) -> set[str]:
        """The exercises that have no module, or only a stub."""
        return (self._course.exercises.keys() - self.modules.keys()) | self._stubs

    @property
    def is_untouched(self) -> bool:
        return self.modules.keys() <= self._stubs

    @property
    def is_foreign(self) -> bool:
        """Whether nothing in it belongs to this course."""
        if self.modules:
            return False
        return self.answers is None or is_foreign_sheet(self.answers, self._course.quizzes)

    def add_scripts(self, scripts: list[Chunk]) -> None:
        """Files of other names can supply what is missing."""
        defined = {chunk: _defined_names(chunk) for chunk in scripts}
        if not scripts and len(self.modules) == 1:
            self._adopt_from_lone_file()
        for exercise, names in self._course.names.items() if scripts else ():
            if exercise in self._stubs:
                self._replace_stub(exercise, defined)
            elif exercise not in self.modules:
                counts = {chunk: len(own.intersection(names)) for chunk, own in defined.items()}
                if most := max(counts.values()):
                    fullest = [chunk for chunk, count in counts.items() if count == most]
                    self.modules[exercise] = [unambiguous(fullest)]

    def add_notebook(self, found: "Recovered") -> None:
        missing = self.missing
        if both := [self.modules[name][0].file for name in found.worked if name not in missing]:
            files = listed(dict.fromkeys(both))
            self.notes.append(f"Marked in place of the notebook's answer: {files}.")
        for name, chunks in found.modules.items():
            if name not in self.modules or (name in self._stubs and name in found.worked):
                self.modules[name] = chunks
                self._stubs.discard(name)
        self.notes += found.notes
        if found.answers and self.answers is not None and not is_blank_sheet(self.answers):
            self.notes.append(f"{ANSWERS_FILE} was marked, not the notebook's quiz answers.")
        elif found.answers or self.answers is None:
            self.answers = found.answers

    def _adopt_from_lone_file(self) -> None:
        """A `relu` in forward.py is only a helper.

        But if that file is all there is, and lies outside `exercises/`, it answers each exercise
        that it defines in full.
        """
        ((chunk,),) = self.modules.values()
        if "/" not in chunk.file:
            defined = _defined_names(chunk)
            for exercise, names in self._course.names.items():
                if names and defined.issuperset(names):
                    self.modules.setdefault(exercise, [chunk])

    def _replace_stub(self, exercise: str, defined: dict[Chunk, set[str]]) -> None:
        """By the one other file that defines all that the stub asks for."""
        names, stub = self._course.names[exercise], self.modules[exercise][0].file
        full = [chunk for chunk, own in defined.items() if names and own.issuperset(names)]
        worked = [chunk for chunk in full if not is_stub(chunk, exercise, self._course)]
        if len(worked) == 1:
            self.notes.append(f"{worked[0].file} was marked, not {stub}.")
            self.modules[exercise] = worked
            self._stubs.remove(exercise)
        elif worked:
            files = listed(chunk.file for chunk in worked)
            self.notes.append(f"{stub} is still the stub. Not marked: {files}.")


def _defined_names(module: Chunk) -> set[str]:
    """By pattern, not by parsing, so that a syntax error elsewhere hides nothing."""
    return {defined or assigned for defined, assigned in _DEFINITION.findall(module.text)}
