"""Decides which cell answers each exercise, and which other cells that answer needs."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from grader.course import Course
from grader.sandbox.source import Chunk
from grader.submissions.notebook.cells import ANSWER_HEADING, Cell, answer_tag, test_tag
from grader.submissions.notebook.code import Code

MAX_CELL_CHARACTERS = 128 * 1024
# Code that uses one of these can reach a name without mentioning it.
_LOOKUPS = {"globals", "eval", "exec", "vars", "getattr"}


class Answers:
    def __init__(self, cells: list[Cell], course: Course) -> None:
        self._names = {exercise: set(names) for exercise, names in course.names.items()}
        self._tests = {cell.tag: cell.number for cell in cells if cell.is_test}
        self._code = {
            cell: Code(cell.text if len(cell.text) <= MAX_CELL_CHARACTERS else "")
            for cell in cells
            if cell.is_code and not cell.is_test
        }
        self._tagged: dict[str, list[Cell]] = defaultdict(list)
        for cell in self._code:
            self._tagged[cell.tag].append(cell)
        self._owners = {
            cell: exercise
            for exercise, names in self._names.items()
            for cell in self._tagged[answer_tag(exercise)]
            if names & (self._code[cell].written | self._code[cell].stubs)
        }
        self._not_run = [cell for cell in cells if cell not in self._code]
        self._drafts: dict[str, list[Cell]] = {}
        self._writers = {exercise: self._find_writers(exercise) for exercise in self._names}
        self._drop_broken_drafts()
        self._drop_replaced_stubs()
        self._binders: dict[str, list[Cell]] = defaultdict(list)
        for cell, code in self._code.items():
            for name in code.binds:
                self._binders[name].append(cell)
        found = {exercise: self._find_answer(exercise) for exercise in self._names}
        self.cells = {exercise: cell for exercise, cell in found.items() if cell}
        """Each exercise's last answer cell, written or not."""
        self.worked = {exercise for exercise, writers in self._writers.items() if writers}

    def chunks(self, exercise: str) -> list[Chunk]:
        """The notebook as it stands after the answer, then later cells that supply names."""
        answer = self.cells[exercise]
        needed = sorted(self._needed(exercise), key=lambda cell: cell.number)
        return [self._chunk(cell, cell.number > answer.number) for cell in needed]

    def notes(self) -> Iterator[str]:
        for exercise in self._names:
            if exercise not in self.worked:
                yield from self._misplaced(exercise)
            for cell in self._drafts.get(exercise, ()):
                yield f"Cell {cell.number} has a syntax error, so it was not marked for {exercise}."
        for exercise, answer in self.cells.items():
            yield from self._rivals(exercise, answer)

    def _rivals(self, exercise: str, answer: Cell) -> Iterator[str]:
        """Says which cell was marked, where a learner may think that it was another."""
        for cell in self._writers[exercise]:
            again = self._code[cell].written & self._code[answer].written & self._names[exercise]
            if again and cell.number > answer.number:
                yield (
                    f"Cell {cell.number} defines {min(again)} again. For {exercise}, "
                    f"the answer in cell {answer.number} was marked."
                )
            elif again and cell in self._owners and cell.text != answer.text:
                yield (
                    f"Cell {answer.number} defines {min(again)} again, above the checks. "
                    f"For {exercise}, it was marked in place of cell {cell.number}."
                )

    def _misplaced(self, exercise: str) -> Iterator[str]:
        heading = f"{ANSWER_HEADING}{exercise}\n"
        checks = [cell for cell in self._not_run if cell.tag == test_tag(exercise)]
        prose = [
            cell
            for cell in self._not_run
            if not cell.is_code
            and (cell.tag == answer_tag(exercise) or cell.text.startswith(heading))
        ]
        for cells, cause in (
            (checks, "holds the checks and is never marked: move it to the answer cell"),
            (prose, "is not a code cell: change its type to Code"),
        ):
            for cell in cells[-1:]:
                if Code(cell.text[:MAX_CELL_CHARACTERS]).written & self._names[exercise]:
                    yield f"The answer to {exercise} is in cell {cell.number}, which {cause}."

    def _find_writers(self, exercise: str) -> list[Cell]:
        """In another exercise's answer, a function of the same name is only a helper."""
        return [
            cell
            for cell, code in self._code.items()
            if code.written & self._names[exercise] and self._owners.get(cell, exercise) == exercise
        ]

    def _drop_broken_drafts(self) -> None:
        """An added cell that Jupyter can't run replaces nothing there, so it doesn't here."""
        for exercise, writers in self._writers.items():
            if len(writers) < 2:
                continue
            sound = {cell for cell in writers if self._code[cell].parses()}
            unanswered = self._names[exercise].difference(*(self._code[c].written for c in sound))
            drafts = {
                cell
                for cell in set(writers) - sound
                if cell not in self._owners and not self._code[cell].written & unanswered
            }
            self._drafts[exercise] = [cell for cell in writers if cell in drafts]
            self._writers[exercise] = [cell for cell in writers if cell not in drafts]

    def _drop_replaced_stubs(self) -> None:
        """A stub that was left as it is must not hide the work in another cell."""
        for exercise, writers in self._writers.items():
            written = self._names[exercise] & {n for c in writers for n in self._code[c].written}
            for cell, code in self._code.items():
                if code.stubs & written and self._owners.get(cell, exercise) == exercise:
                    self._code[cell] = code.without_stubs(written)

    def _find_answer(self, exercise: str) -> Cell | None:
        names, writers = self._names[exercise], self._writers[exercise]
        tagged = self._tagged[answer_tag(exercise)]
        if not writers:
            binders = [cell for cell, code in self._code.items() if code.binds & names]
            return (
                tagged[-1] if tagged else next((c for c in binders if c not in self._owners), None)
            )
        above_test = [c for c in writers if c.number < self._tests.get(test_tag(exercise), 0)]
        if any(cell in writers for cell in tagged):
            # A whole new attempt above the visible checks is what those checks have run.
            attempts = [cell for cell in above_test if names <= self._code[cell].written]
            filled = [cell for cell in tagged if self._code[cell].written or self._acts(cell)]
            return max(filled + attempts, key=lambda cell: cell.number)
        return above_test[-1] if above_test else self._guess_answer(exercise)

    def _guess_answer(self, exercise: str) -> Cell:
        """Where no label is left: the fullest run of definitions that isn't someone's helper."""
        names, own = self._names[exercise], set(self._writers[exercise])
        anyones = {cell for writers in self._writers.values() for cell in writers}
        in_order = sorted(anyones, key=lambda cell: cell.number)
        runs = [list(run) for _, run in groupby(in_order, key=own.__contains__)]

        def merit(position: int) -> tuple[int, int]:
            defined = names & {name for cell in runs[position] for name in self._code[cell].written}
            following = runs[position + 1][:1] if position + 1 < len(runs) else []
            is_helper = any(names & self._code[cell].uses for cell in following)
            return len(defined), -position if is_helper else position

        run = runs[max((n for n, run in enumerate(runs) if run[0] in own), key=merit)]
        others = set().union(*self._names.values()) - names
        pure = [cell for cell in run if not self._code[cell].written & others]
        return (pure or run)[-1]

    def _needed(self, exercise: str) -> set[Cell]:
        """Definitions that nothing uses are left out, and with them other exercises' faults."""
        answer = self.cells[exercise]
        earlier = [cell for cell in self._code if cell.number < answer.number]
        needed = {answer, *(cell for cell in earlier if self._acts(cell))}
        wanted = self._names[exercise].union(*map(self._wants, needed))
        pending = list(wanted)
        while pending:
            name = pending.pop()
            binders = list(self._code) if name in _LOOKUPS else self._binders.get(name, [])
            in_time = [cell for cell in binders if cell.number <= answer.number]
            for cell in set(in_time or binders) - needed:
                needed.add(cell)
                more = self._wants(cell) - wanted
                pending += more
                wanted |= more
        return needed

    def _wants(self, cell: Cell) -> set[str]:
        """In Jupyter, an import from another exercise reaches any name of the notebook."""
        code = self._code[cell]
        return (
            code.uses - code.imports if self._names.keys().isdisjoint(code.imports) else code.uses
        )

    def _acts(self, cell: Cell) -> bool:
        return self._code[cell].acts or len(cell.text) > MAX_CELL_CHARACTERS

    def _chunk(self, cell: Cell, fills_gaps: bool) -> Chunk:
        label = f"cell {cell.number}"
        if len(cell.text) > MAX_CELL_CHARACTERS:
            problem = f"{label} is too long: the limit is {MAX_CELL_CHARACTERS // 1024} KiB."
            return Chunk(label, "", fills_gaps, problem)
        return Chunk(label, self._code[cell].text, fills_gaps)
