"""Chooses, item by item, which copy of the work is marked, and tells what was passed over."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import cached_property, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from grader.course import Course, Question, Quiz
from grader.quiz.sheet import Written, as_toml, code_ids, readable, why_unread
from grader.sandbox.source import Chunk
from grader.submissions.contents import Answered, Contents, Module
from grader.submissions.files import MAX_SOURCE_BYTES, File
from grader.submissions.imports import Helpers
from grader.submissions.names import (
    as_first_uploaded,
    exercise_of,
    home,
    is_archive,
    is_backup,
    kind_of,
    role_of,
    stem_of,
)
from grader.submissions.python import Outline, words
from grader.submissions.stubs import is_stub
from grader.text import listed

if TYPE_CHECKING:
    from grader.submissions.notebook.reading import Notebook


class Rank(IntEnum):
    """The kinds of file that can hold an item's work. An earlier one counts before a later."""

    OWN_FILE = 0
    SCRIPT = 1
    NOTEBOOK = 2
    EXPORT = 3
    PARTIAL_SCRIPT = 4
    OTHER = 5


class Copy:
    """One file's work on one item."""

    def __init__(
        self,
        file: File,
        rank: Rank,
        chunks: Sequence[Chunk] = (),
        names: Sequence[str] = (),
        notebook: "Notebook | None" = None,
    ) -> None:
        """`names` are those that the exercise asks for."""
        self.file, self.rank, self.chunks = file, rank, chunks
        self.names, self.notebook = names, notebook

    @cached_property
    def outline(self) -> Outline:
        return Outline("\n".join(chunk.text for chunk in self.chunks))

    @cached_property
    def code(self) -> tuple[str, ...]:
        """Equal for two copies that differ only in comments, or in code that isn't used."""
        problems = tuple(chunk.problem for chunk in self.chunks if chunk.problem)
        return problems + (self.outline.code_of(self.names) or self.outline.code_of(()))

    @property
    def written(self) -> set[str]:
        return (self.outline.binds - (self.outline.stubs - self.outline.written)) & {*self.names}


class Choice:
    def __init__(self, contents: Contents, course: Course) -> None:
        self.modules: dict[str, Sequence[Chunk]] = {}
        self.chosen: dict[str, Copy] = {}
        """By exercise."""
        self.answers: bytes | None = None
        self.notes: list[str] = []
        self.doubts: dict[str, str] = {}
        self._contents, self._course = contents, course
        self._askers = _askers(course)
        self._worked: dict[str, list[Copy]] = defaultdict(list)
        self._stubs: dict[str, list[Copy]] = defaultdict(list)
        self._collect()
        self._helpers, self._room = Helpers(contents, course), MAX_SOURCE_BYTES
        self._counted: set[Chunk] = set()
        self._passed_over: dict[tuple[str, str], list[str]] = defaultdict(list)

        for exercise in course.exercises:
            if contents.notebooks or exercise in self._worked or exercise in self._stubs:
                self._choose_exercise(exercise)
        for exercise, copy in self.chosen.items():  # for when only some are marked
            for other in self._helpers.exercises_imported_by(copy.chunks):
                if problem := next((c.problem for c in self.modules.get(other, ())), ""):
                    self._doubt([exercise], problem)
        if contents.answered:
            self._choose_answers()
        for (marked, other), items in self._passed_over.items():
            self._doubt(items, f"{marked} was marked, not {other}.")
        self._doubt_documents()
        self._doubt_unused_scripts()
        everything = [*course.exercises, *course.quizzes]
        for unread in contents.unread:
            self._doubt(everything if unread.items is None else unread.items, unread.cause)

    def _doubt(self, items: Iterable[str], cause: str) -> None:
        self.notes.append(cause)
        for item in items:
            self.doubts.setdefault(item, cause)

    def _collect(self) -> None:
        notebooks, course = self._contents.notebooks, self._course
        stems = {stem_of(each.path.name) for each in notebooks if not each.is_export}
        exports = {each.path for each in notebooks if each.is_export}
        modules = [each for each in self._contents.modules if each.path not in exports]
        named = {exercise_of(each.path.name, course) for each in modules}
        for module in modules:
            exercise = exercise_of(module.path.name, course)
            if exercise and self._add_own_file(exercise, module):
                # A `relu` in exercises/forward.py is only a helper.
                if module.path.parent.name != "exercises" and self._may_answer_more(module, named):
                    self._add_script(module, Rank.PARTIAL_SCRIPT, named)
            else:
                is_export = stem_of(module.path.name) in stems or not module.is_real
                self._add_script(module, Rank.EXPORT if is_export else Rank.SCRIPT)
        for notebook in notebooks:
            rank = Rank.EXPORT if notebook.is_export else Rank.NOTEBOOK
            for exercise, chunks in notebook.modules.items():
                copies = self._worked if exercise in notebook.answers.worked else self._stubs
                names = course.names[exercise]
                copies[exercise].append(Copy(notebook.file, rank, chunks, names, notebook))
        if len(course.exercises) == len(modules) == 1 and not (self._worked or self._stubs):
            ((exercise, names),) = course.names.items()
            if not names:  # one script, for the one exercise
                self._add_own_file(exercise, modules[0])

    def _may_answer_more(self, module: Module, taken: set[str | None]) -> bool:
        """Much quicker than its outline."""
        used, names = words(module.chunk.text), self._course.names
        others = {each for name in used & self._askers.keys() for each in self._askers[name]}
        return any(used.issuperset(names[each]) for each in others - taken)

    def _add_own_file(self, exercise: str, module: Module) -> bool:
        """Whether it is about the exercise that it is named after."""
        chunk, names = module.chunk, self._course.names[exercise]
        rank = Rank.OWN_FILE if module.is_real else Rank.EXPORT
        if not chunk.problem and is_stub(chunk.text, exercise, self._course):
            self._stubs[exercise].append(Copy(module.file, rank, [chunk], names))
            return True
        is_about_it = (
            bool(chunk.problem)
            or not names
            or any(f"def {name}(" in chunk.text for name in names)
            or any(f"class {name}{end}" in chunk.text for name in names for end in "(:")
            or "import *" in chunk.text
            or not module.outline.binds.isdisjoint(names)
        )
        copy = Copy(module.file, rank if is_about_it else Rank.OTHER, [chunk], names)
        self._worked[exercise].append(copy)
        return is_about_it

    def _add_script(self, module: Module, rank: Rank, taken: set[str | None] | None = None) -> None:
        """With `taken`, only for other exercises than those, and only if it has all their names."""
        outline = module.outline.without_stubs(module.outline.written)
        chunks = [module.chunk._replace(text=outline.text)]
        defined = outline.written | outline.stubs
        for exercise in {each for name in defined for each in self._askers.get(name, ())}:
            names = self._course.names[exercise]
            is_whole = defined.issuperset(names)
            if taken is not None and (exercise in taken or not is_whole):
                continue
            is_work = not outline.written.isdisjoint(names)
            is_work = is_work and not is_stub(outline.text, exercise, self._course)
            copy = Copy(module.file, rank if is_whole else Rank.PARTIAL_SCRIPT, chunks, names)
            copy.outline = outline
            (self._worked if is_work else self._stubs)[exercise].append(copy)

    @cached_property
    def _amounts(self) -> Counter[PurePosixPath]:
        """How many items each folder or notebook has, begun or not."""
        copies = (*self._worked.items(), *self._stubs.items())
        held = {
            (_place(copy.file), item)
            for item, each in copies
            for copy in each
            if not copy.notebook or item in copy.notebook.answers.worked
        }
        for answered in self._contents.answered:
            written = answered.written.items()
            held |= {(_place(answered.file), quiz) for quiz, each in written if any(each.values())}
        return Counter(place for place, _ in held)

    def _order(self, copy: Copy) -> tuple[bool, Rank, bool, bool, int, bool]:
        path, folder = copy.file.path, home(copy.file.path)
        is_in_workspace = path.parent != folder and path.stem.isidentifier()
        is_released = path.name.lower() == f"{self._course.id}.ipynb".lower()
        return (
            is_backup(path),
            copy.rank,
            folder
            in self._contents.clones,  # learners begin in its stubs, and go on in a workspace
            any(map(is_archive, folder.parts)),
            len(folder.parts),
            not (is_in_workspace or is_released),
        )

    def _in_order(self, copies: Collection[Copy]) -> list[Copy]:
        if len(copies) < 2:
            return list(copies)
        return sorted(copies, key=lambda copy: (self._order(copy), -copy.file.upload))

    def _is_plainly_before(self, copy: Copy, other: Copy) -> bool:
        """Whether a person would take the first of these two for the one that is meant."""
        first, second = self._order(copy), self._order(other)
        paths = {as_first_uploaded(each.file.path) for each in (copy, other)}
        if first[0] != second[0] or (len(paths) == 1 and copy.file.upload > other.file.upload > 0):
            return True
        if first == second or len(copy.written) < len(other.written):
            return False
        if first[:3] != second[:3] or _place(copy.file) == _place(other.file):
            return True
        is_side_by_side = first[:5] == second[:5] and home(copy.file.path) != home(other.file.path)
        amounts = [self._amounts[_place(each.file)] for each in (copy, other)]
        return not is_side_by_side and amounts[0] >= amounts[1]

    def _choose_exercise(self, exercise: str) -> None:
        for notebook in self._contents.notebooks:
            self._tell_cells_passed_over(exercise, notebook)
        worked, stubs = (self._in_order(each[exercise]) for each in (self._worked, self._stubs))
        if not worked and not stubs:
            return
        copy = self.chosen[exercise] = (worked or stubs)[0]
        chunks = list(copy.chunks)
        rivals = [each for each in worked[1:] if each.rank != Rank.OTHER or copy.rank == Rank.OTHER]
        if copy.rank == Rank.PARTIAL_SCRIPT:  # a file for each function
            found = copy.written
            for other in [each for each in rivals if each.rank == copy.rank]:
                if found.isdisjoint(other.written):
                    found |= other.written
                    chunks += [chunk._replace(fills_gaps=True) for chunk in other.chunks]
                    rivals.remove(other)
        chunks = self._helpers.with_files_run(chunks, copy.file.path)
        helpers = self._helpers.imported_by(chunks, copy.file.path)
        used = {module.chunk.file for module in helpers.values()} | {c.file for c in chunks}
        rivals = [c for c in rivals if c.chunks[-1].file not in used and c.code != copy.code]
        problem = self._conflict(copy, rivals, "answer the same exercise and differ")
        problem = problem or self._why_not_run(chunks, helpers.values(), copy)
        if problem:  # it earns nothing, and so there is no score
            self._doubt([exercise], problem)
            self.modules[exercise] = [Chunk(str(copy.file.path), "", problem=problem)]
            return
        self.modules |= {exercise: chunks} | {n: [each.chunk] for n, each in helpers.items()}
        for other in rivals:
            self._passed_over[str(copy.file.path), str(other.file.path)].append(exercise)
        for name in helpers.keys() & self._helpers.rivals.keys():
            pair = helpers[name], self._helpers.rivals[name]
            self._passed_over[pair[0].chunk.file, pair[1].chunk.file].append(exercise)
        if worked and not copy.notebook and (worked[1:] or stubs):
            self._tell_own_file_passed_over(copy, [*worked[1:], *stubs], stubs)

    def _tell_own_file_passed_over(self, copy: Copy, others: list[Copy], stubs: list[Copy]) -> None:
        folder = home(copy.file.path)
        for other in (each for each in others if each.rank == Rank.OWN_FILE):
            if home(other.file.path) in folder.parents:
                self.notes.append(f"The work in {folder}/ was marked, not the folder around it.")
            elif other in stubs and home(other.file.path) == folder:
                self.notes.append(f"{copy.file.path} was marked, not {other.file.path}.")

    def _tell_cells_passed_over(self, exercise: str, notebook: "Notebook") -> None:
        for note in notebook.answers.notes.get(exercise, ()):
            is_alone = len(self._contents.notebooks) == 1
            self._doubt([exercise], note if is_alone else f"{notebook.path}: {note}")

    def _conflict(self, copy: Copy, rivals: list[Copy], how: str) -> str:
        tied = [copy, *(other for other in rivals if not self._is_plainly_before(copy, other))]
        if len(tied) == 1:
            return ""
        problems = [chunk.problem for each in tied for chunk in each.chunks if chunk.problem]
        apart = len({home(each.file.path) for each in tied}) > 1
        advice = "; for a folder of submissions, use --class" if apart else ""
        names = listed(str(each.file.path) for each in tied)
        return " ".join([*problems, f"{names} {how}. Keep the one that should be marked{advice}."])

    def _why_not_run(self, chunks: list[Chunk], helpers: Iterable[Module], copy: Copy) -> str:
        """Without a file that it imports, an answer could earn a part of its marks."""
        for chunk in [*(() if copy.notebook else chunks), *(each.chunk for each in helpers)]:
            if chunk.problem:
                return chunk.problem
            if chunk not in self._counted:
                if len(chunk.text) > self._room:
                    return f"{chunk.file} is too large: it takes the modules past 1 MiB."
                self._counted.add(chunk)
                self._room -= len(chunk.text)
        return ""

    def _choose_answers(self) -> None:
        sources = {self._as_copy(each): each for each in self._contents.answered}
        ordered = self._in_order(sources)
        written: Written = {}
        for quiz in self._course.quizzes.values():
            holders = {
                c: sources[c].written[quiz.id] for c in ordered if quiz.id in sources[c].written
            }
            written[quiz.id] = self._choose_quiz(quiz, holders)
        sheets = [sheet for copy in ordered if (sheet := sources[copy].sheet)]
        for sheet in sheets:
            self.notes += sheet.notes
            for name, cause in sheet.doubts.items():
                self.doubts.setdefault(name, cause)
        whole = [each for each in sheets if each.written == written and each.is_alike_alone]
        if any(written.values()):
            self.answers = whole[0].content if whole else as_toml(written)
        elif any(not each.sheet or each.sheet.named for each in sources.values()):
            self.answers = b""

    def _as_copy(self, answered: Answered) -> Copy:
        name = answered.file.path.name
        if answered.sheet:
            return Copy(
                answered.file, Rank.OWN_FILE if role_of(name, self._course) else Rank.SCRIPT
            )
        ranks = {"notebook": Rank.NOTEBOOK, "python": Rank.EXPORT}
        return Copy(answered.file, ranks.get(kind_of(name), Rank.OTHER))

    def _choose_quiz(self, quiz: Quiz, holders: dict[Copy, dict[str, str]]) -> dict[str, str]:
        """Each question by itself, so that two files can complete each other."""
        chosen: dict[str, str] = {}
        codes = code_ids(quiz)
        for question in quiz.questions:
            given = {c: text for c, each in holders.items() if (text := each.get(question.id))}
            entry = codes.get(question.id, "")
            if not given:  # its code still tells which numbers the learner had
                chosen.update((entry, each[entry]) for each in holders.values() if entry in each)
                continue
            copy, *rivals = given
            if rivals:
                answers = {each: readable(question, text) for each, text in given.items()}
                copy = next((c for c in given if answers[c] is not None), copy)
                rivals = [c for c in given if answers[c] not in (None, answers[copy])]
            if conflict := self._conflict(copy, rivals, "hold different answers"):
                self._doubt([quiz.id], conflict)
                return {}
            for other in rivals:
                self._passed_over[str(copy.file.path), str(other.file.path)].append(quiz.id)
            chosen[question.id] = given[copy]
            if code := holders[copy].get(entry):  # another copy's may be for other numbers
                chosen[entry] = code
            for each, text in given.items():
                if each.rank >= Rank.NOTEBOOK:  # a sheet tells this itself
                    self._tell_unread_answer(quiz, question, each, text)
        return chosen

    def _tell_unread_answer(self, quiz: Quiz, question: Question, copy: Copy, text: str) -> None:
        if cause := why_unread(question, text):
            self._doubt([quiz.id], f"{copy.file.path}: {cause}")

    def _doubt_documents(self) -> None:
        for document in self._contents.documents:
            if exercises := list(self._answered_otherwise(document)):
                cause = f"{document.path} holds code, but is no Python file: hand that in as .py."
                self._doubt(exercises, cause)

    def _answered_otherwise(self, document: Module) -> Iterator[str]:
        """The exercises for which it has something else than the stub or what was marked."""
        defined = document.definitions()
        exercises = {each for name in defined for each in self._askers.get(name, ())}
        for exercise in exercises:
            marked = " ".join(chunk.text for chunk in self.modules.get(exercise, ()))
            known = "".join(f"{marked}{self._course.stub(exercise)}".split())
            texts = (
                text for name in self._course.names[exercise] for text in defined.get(name, ())
            )
            # With no indents left, there is only the first line to go by.
            if any("\n" not in text or "".join(text.split()) not in known for text in texts):
                yield exercise
        if (named := exercise_of(document.path.name, self._course)) and not defined:
            yield named

    def _doubt_unused_scripts(self) -> None:
        """An exercise that asks for no names can only be told by its file's name, or its cell."""
        names = self._course.names
        if all(names.values()):
            return
        used = {
            copy.file.path
            for each in (self._worked, self._stubs)
            for copies in each.values()
            for copy in copies
        }
        used |= {module.path for module in self._helpers.found.values()}
        used |= {each.file.path for each in self._contents.answered if each.sheet}
        unused = [
            str(each.path)
            for each in self._contents.modules
            if each.chunk.text.strip() and each.path not in used
        ]
        unused += [str(each.path) for each in self._contents.notebooks if each.path not in used]
        if unused:
            cause = f"Not marked, since it is named after no exercise: {listed(unused)}."
            self._doubt([n for n in names if not names[n] and not self._worked[n]], cause)


@lru_cache(maxsize=4)
def _askers(course: Course) -> dict[str, list[str]]:
    """By name, the exercises that ask for it."""
    askers = defaultdict(list)
    for exercise, names in course.names.items():
        for name in names:
            askers[name].append(exercise)
    return dict(askers)


def _place(file: File) -> PurePosixPath:
    """A notebook stands alone. Other files belong with the rest of their folder."""
    return file.path if kind_of(file.path.name) == "notebook" else home(file.path)
