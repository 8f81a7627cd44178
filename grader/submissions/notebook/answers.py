"""Decides which cell answers each exercise, and which other cells that answer needs."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from grader.course import Course
from grader.submissions.notebook.cells import MAX_CELLS, Cell, answer_tag, test_tag
from grader.submissions.python import Outline, plain_python, words
from grader.submissions.stubs import is_stub

MAX_CELL_CHARACTERS = 128 * 1024
# Code that uses one of these can reach a name without mentioning it.
_LOOKUPS = {"globals", "eval", "exec", "vars", "getattr"}
_JUPYTER_ONLY = 'sys.modules["__main__"]'
_DEFINES = re.compile(r"^(?:def|class|from|import) ", re.MULTILINE)
_SETTING = re.compile(r"^[ \t]*+(?:for ([\w, ]+?) in\b|([\w, ]++)=(?!=))(.*)", re.MULTILINE)
_number = attrgetter("number")


class Answers:
    def __init__(self, cells: list[Cell], course: Course) -> None:
        self._names = {exercise: set(names) for exercise, names in course.names.items()}
        self._asked = set().union(*self._names.values())
        self._variables = {
            exercise: _variables(course.solution(exercise) if course.has_solutions else "")
            for exercise, names in self._names.items()
            if not names
        }
        """For each exercise that asks for no names: those that its solution assigns."""
        self._tests = {cell.tag: cell.number for cell in cells if cell.is_test}
        self.code = {cell: _outline(cell) for cell in cells if cell.is_code and not cell.is_test}
        """The outline of each cell that may be run."""
        self._tagged: dict[str, list[Cell]] = defaultdict(list)
        for cell in self.code:
            self._tagged[cell.tag].append(cell)
        self._owners: dict[Cell, str] = {}
        self._untouched: set[Cell] = set()
        self._find_owners(course)
        self._mentions: dict[tuple[str, str | None], list[Cell]] = defaultdict(list)
        for cell, code in self.code.items():
            for name in code.binds:
                self._mentions[name, self._owners.get(cell)].append(cell)

        self.notes: dict[str, list[str]] = defaultdict(list)
        """By exercise: the cells that were passed over, though they may hold its work."""
        self._writers = {exercise: self._find_writers(exercise) for exercise in self._names}
        self._writing = sorted({c for each in self._writers.values() for c in each}, key=_number)
        self._positions = {cell: position for position, cell in enumerate(self._writing)}
        for exercise in self._names:
            self._drop_replaced_stubs(exercise)
        found = {exercise: self._find_answer(exercise) for exercise in self._names}
        self.cells = {exercise: cell for exercise, cell in found.items() if cell}
        """Each exercise's last answer cell, written or not."""
        self.worked = {exercise for exercise, writers in self._writers.items() if writers}
        for exercise in self.worked:
            self.notes[exercise] += self._rivals(exercise, self.cells[exercise])

        self._binders: dict[str, list[Cell]] = defaultdict(list)
        self._in_tests: dict[str, list[Cell]] = defaultdict(list)
        for cell, code in self.code.items():
            for name in code.binds:
                self._binders[name].append(cell)
        self._acting = [cell for cell in self.code if self._acts(cell)]
        self._learners_cells = list(self.code)
        self._read_the_rest([cell for cell in cells if cell not in self.code])

    def needed(self, exercise: str) -> list[Cell]:
        """Definitions that nothing uses are left out, and with them other exercises' faults."""
        answer = self.cells[exercise]
        acting = self._acting[: bisect_right(self._acting, answer.number, key=_number)]
        if exercise in self._variables:  # it may be a script, whose output is its answer
            acting = [cell for cell in acting if "import *" in self.code[cell].text]
        needed = {answer, *acting, *self._added_variables(exercise)}
        wanted = {(name, answer.number) for name in self._names[exercise]}
        wanted.update(*(self._wants(cell, answer) for cell in needed))
        pending = list(wanted)
        while pending:
            for cell in set(self._suppliers(*pending.pop(), answer)) - needed:
                needed.add(cell)
                pending += (more := self._wants(cell, answer) - wanted)
                wanted |= more
        return sorted(needed, key=lambda cell: (cell.is_test, cell.number))

    def _find_owners(self, course: Course) -> None:
        for exercise, names in self._names.items():
            for cell in self._tagged[answer_tag(exercise)]:
                code = self.code[cell]
                if not names or names & (code.written | code.stubs):
                    self._owners[cell] = exercise
                    if is_stub(code.text, exercise, course):
                        self._untouched.add(cell)

    def _binding(self, exercise: str) -> list[Cell]:
        """In another exercise's answer, a function of the same name is only a helper."""
        keys = [(name, owner) for name in self._names[exercise] for owner in (None, exercise)]
        return sorted({cell for key in keys for cell in self._mentions.get(key, ())}, key=_number)

    def _added_variables(self, exercise: str) -> list[Cell]:
        """The last added cell, above the checks, to assign each that the answer cell doesn't."""
        tagged = set(self._tagged[answer_tag(exercise)]) - self._untouched
        names = self._variables.get(exercise, frozenset())
        end = self._tests.get(test_tag(exercise), MAX_CELLS + 1)
        found = set()
        for name in names.difference(*(self.code[cell].binds for cell in tagged)):
            cells = [
                c for c in self._mentions.get((name, None), ()) if name in self.code[c].written
            ]
            found.update(([cell for cell in cells if cell.number < end] or cells)[-1:])
        return sorted(found, key=_number)

    def _written(self, cell: Cell, exercise: str) -> set[str]:
        return set() if cell in self._untouched else self.code[cell].written & self._names[exercise]

    def _find_writers(self, exercise: str) -> list[Cell]:
        """An added cell that Jupyter can't run replaces nothing there, so it doesn't here."""
        names = self._names[exercise]
        tagged = [
            cell for cell in self._tagged[answer_tag(exercise)] if cell not in self._untouched
        ]
        if not names:
            return tagged or self._added_variables(exercise)
        writers = [cell for cell in self._binding(exercise) if self._written(cell, exercise)]
        if len(writers) < 2:
            importing = [cell for cell in tagged if names & self._imports(cell)]
            return writers or importing
        sound = {cell for cell in writers if self.code[cell].parses}
        unanswered = names.difference(*(self.code[cell].written for cell in sound))
        for cell in writers:
            if cell in sound or cell in self._owners or self.code[cell].written & unanswered:
                sound.add(cell)
            else:
                self.notes[exercise].append(
                    f"Cell {cell.number} has a syntax error, so it was not marked for {exercise}."
                )
        return [cell for cell in writers if cell in sound]

    def _drop_replaced_stubs(self, exercise: str) -> None:
        """A stub that was left as it is must not hide the work in another cell."""
        written = set().union(*(self._written(cell, exercise) for cell in self._writers[exercise]))
        for cell in self._binding(exercise):
            code = self.code[cell]
            kinds = ("stub", "definition") if cell in self._untouched else ("stub",)
            self.code[cell] = code.without(
                [s for s in code.of_kind(*kinds) if s.defines in written]
            )

    def _find_answer(self, exercise: str) -> Cell | None:
        names, writers = self._names[exercise], self._writers[exercise]
        tagged = self._tagged[answer_tag(exercise)]
        if not writers:
            return tagged[-1] if tagged else next(iter(self._binding(exercise)), None)
        if not names:
            return writers[-1]
        above_test = [c for c in writers if c.number < self._tests.get(test_tag(exercise), 0)]
        if set(tagged) & set(writers):
            # A whole new attempt above the visible checks is what those checks have run.
            attempts = [cell for cell in above_test if names <= self.code[cell].written]
            filled = [
                c for c in tagged if c in writers or self.code[c].of_kind("effect", "variable")
            ]
            return max(filled + attempts, key=_number)
        return above_test[-1] if above_test else self._guess_answer(exercise)

    def _guess_answer(self, exercise: str) -> Cell:
        """Where no label is left: the fullest run of definitions that isn't a helper."""
        names = self._names[exercise]
        apart = groupby(enumerate(self._writers[exercise]), lambda n: self._positions[n[1]] - n[0])
        runs = [[cell for _, cell in run] for _, run in apart]

        def merit(run: list[Cell]) -> tuple[int, int]:
            defined = names & {name for cell in run for name in self.code[cell].written}
            end = self._positions[run[-1]] + 1
            is_helper = any(names & self.code[cell].uses for cell in self._writing[end : end + 1])
            return len(defined), -end if is_helper else end

        run = max(runs, key=merit)
        pure = [cell for cell in run if self.code[cell].written & self._asked <= names]
        return (pure or run)[-1]

    def _rivals(self, exercise: str, answer: Cell) -> Iterator[str]:
        """Says which cell was marked, where a learner may think that it was another."""
        test = self._tests.get(test_tag(exercise))
        for cell in self._writers[exercise]:
            again = self._written(cell, exercise) & self._written(answer, exercise)
            if cell is answer or not again:
                continue
            if self.code[cell].code_of(again) == self.code[answer].code_of(again):
                continue
            if cell.number > answer.number:
                yield (
                    f"Cell {cell.number} defines {min(again)} again. For {exercise}, "
                    f"the answer in cell {answer.number} was marked."
                )
            else:
                where = ", above the checks" if test and answer.number < test else ""
                yield (
                    f"Cell {answer.number} defines {min(again)} again{where}. "
                    f"For {exercise}, it was marked in place of cell {cell.number}."
                )

    def _read_the_rest(self, cells: list[Cell]) -> None:
        """Cells of checks can supply a helper. An answer in one, or in prose, is only noted."""
        misplaced: dict[str, Cell] = {}
        answer_tags = set(map(answer_tag, self._names))
        for cell in cells:
            is_lesson = cell.is_labelled and not cell.is_code and cell.tag not in answer_tags
            if is_lesson or not (
                _DEFINES.search(cell.text) or (cell.is_code and not cell.has_checks)
            ):
                continue
            code = _outline(cell)
            misplaced |= dict.fromkeys(code.written & self._asked, cell)
            if cell.is_code:
                checks = code.of_kind("variable", "output", "effect") if cell.has_checks else []
                self.code[cell] = code.without(checks)
                for name in self.code[cell].binds - self._asked:
                    self._in_tests[name] = [cell]
        for exercise, names in self._names.items():
            found = names & misplaced.keys()
            if exercise in self.worked:
                found = {n for n in found if self._differs(misplaced[n], n, self.cells[exercise])}
            if found:
                cell = misplaced[min(found)]
                which = "Another" if exercise in self.worked else "The"
                cause = (
                    "holds the checks and is never marked: move it to the answer cell"
                    if cell.is_code
                    else "is not a code cell: change its type to Code"
                )
                self.notes[exercise].append(
                    f"{which} answer to {exercise} is in cell {cell.number}, which {cause}."
                )

    def _differs(self, cell: Cell, name: str, answer: Cell) -> bool:
        """Whether the cell defines the name otherwise than the notebook does at the answer."""

        def definitions(code: Outline) -> set[str]:
            return {
                "".join(each.masked.split()) for each in code.statements if each.defines == name
            }

        marked = [c for c in self._binders[name] if c.number <= answer.number][-1:]
        return not definitions(_outline(cell)) <= set().union(
            *(definitions(self.code[each]) for each in marked)
        )

    def _suppliers(self, name: str, position: int, answer: Cell) -> Iterator[Cell]:
        """The cells that make a name what it is at that cell; or if none does, any that could."""
        if name in _LOOKUPS:
            yield from self._learners_cells
        binders = self._binders.get(name, [])
        in_time = bisect_right(binders, position, key=_number)
        for cell in map(binders.__getitem__, reversed(range(in_time))):
            yield cell
            code = self.code[cell]
            settled = name in code.written | code.stubs or name in self._imports(cell)
            if self._owners.get(cell) in self._variables:
                settled = settled or name in _set_afresh(code.text)
            if settled and (cell is answer or code.parses):
                return
        if not in_time and position == answer.number:
            yield from binders or self._in_tests.get(name, [])

    def _wants(self, cell: Cell, answer: Cell) -> set[tuple[str, int]]:
        """Each name that a cell uses, with the cell at which it is looked up."""
        code, imports = self.code[cell], self._imports(cell)
        # In Jupyter, an import from another exercise reaches any name of the notebook.
        uses = code.uses - imports if self._names.keys().isdisjoint(imports) else code.uses
        at_once = words(" ".join(re.findall(r"^class \w+(.*)", code.text, re.MULTILINE)))
        bound: set[str] = set()
        for each in code.statements:
            if each.kind == "variable":
                at_once |= words(each.masked.partition("=")[2]) - bound
            elif each.kind == "effect":
                at_once |= words(each.masked) - bound - _set_afresh(each.masked)
            bound |= each.binds
        wants = {(name, place) for name in uses for place in (cell.number, answer.number)}
        return wants | {(name, cell.number - 1) for name in at_once & uses}

    def _imports(self, cell: Cell) -> set[str]:
        return words(" ".join(each.masked for each in self.code[cell].of_kind("import")))

    def _acts(self, cell: Cell) -> bool:
        """Whether it may matter to a later answer that uses none of its names."""
        if self._owners.get(cell) in self._variables:
            return False
        return bool(self.code[cell].of_kind("effect")) or is_too_long(cell)


def is_too_long(cell: Cell) -> bool:
    return len(cell.text) > MAX_CELL_CHARACTERS


@lru_cache(maxsize=1024)
def _variables(solution: str) -> frozenset[str]:
    return frozenset(Outline(solution).written)


def _set_afresh(code: str) -> set[str]:
    """The names that loops and assignments set, at any depth, without reading them there."""
    found = _SETTING.findall(code)
    return {name for loop, target, value in found for name in words(loop + target) - words(value)}


def _outline(cell: Cell) -> Outline:
    if is_too_long(cell):
        return Outline("")
    outline = Outline(plain_python(cell.text) if cell.is_code else cell.text)
    if _JUPYTER_ONLY not in cell.text:
        return outline
    lines = outline.text.split("\n")
    effects = outline.of_kind("effect")
    return outline.without([s for s in effects if any(_JUPYTER_ONLY in lines[n] for n in s.lines)])
