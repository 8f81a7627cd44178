"""Opens a submission's files, and sorts them: modules, notebooks, quiz answers, and unread."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from grader.course import Course
from grader.encoding import decode
from grader.quiz.sheet import MAX_ANSWERS_BYTES, Sheet, Written
from grader.sandbox.source import Chunk
from grader.submissions.archives import MAX_NESTING, Opener, starts_like_archive
from grader.submissions.assigned import assigned_answers
from grader.submissions.course_files import CourseFiles
from grader.submissions.files import (
    MAX_NOTEBOOK_BYTES,
    MAX_SOURCE_BYTES,
    File,
    Refused,
    TooLarge,
    check_count,
)
from grader.submissions.names import exercise_of, kind_of, plain_stems
from grader.submissions.python import Outline, has_cells, parse, plain_python
from grader.submissions.submission import Unreadable

if TYPE_CHECKING:
    from grader.submissions.notebook.reading import Notebook

MAX_NOTEBOOKS = 20
MAX_TEXT_BYTES = 16 * 2**20
"""For all the modules and other text that is looked through."""
MAX_RICH_BYTES = 256 * 2**20
"""For all the notebooks and documents, which hold pictures."""

_DEFINITION = re.compile(r"\b(?:def|class)\s++(\w++)")
_INDENTED_DEFINITION = r"\b(?:def|class) ++(\w++) *+[(:].*+(?:\n++[ \t)].*+)*+"
_LISTED_ANSWER = re.compile(
    r"""\n(?:\w++ = \{)?[-#* \t]*+(["']?(?:q|question )?\d++[^\w\n]{1,6}+[a-i]\b.*)""",
    re.IGNORECASE,
)
_NOTEBOOK_START = re.compile(r'\s*+\{\s*+"(?:cells|metadata|nbformat)"')
_NOT_TEXT = ("{\\rtf", "%PDF", "<!DOCTYPE", "<!doctype", "<html", "version https://git-lfs")
_NOT_PLAIN = "can't be read as code or answers: hand in plain files"
_DOCUMENT_PARTS = ("word/document.xml", "content.xml")
_LINE_END = r"</(?:w:p|text:p|p|div|li|tr|h\d)>|<(?:w:br|br|text:line-break)\b[^<>]*+>"
_DATA = (".csv", ".tsv", ".dat", ".data", ".log", ".json", ".jsonl", ".xml")


class Module:
    """A Python file, or one that a notebook writes."""

    def __init__(self, file: File, chunk: Chunk, *, is_real: bool = True) -> None:
        self.file, self.path, self.chunk, self.is_real = file, file.path, chunk, is_real

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.chunk.text)

    def definitions(self) -> dict[str, list[str]]:
        """By name, each as far as its lines are indented."""
        found = defaultdict(list)
        for definition in re.finditer(_INDENTED_DEFINITION, self.chunk.text.replace("\0", "")):
            if ":" in definition[0]:  # else it is prose
                found[definition[1]].append(definition[0])
        return found


class Answered(NamedTuple):
    """The quiz answers in one file."""

    file: File
    written: Written
    sheet: Sheet | None = None


class Unread(NamedTuple):
    cause: str
    items: Iterable[str] | None = None
    """Those whose work it may be. None for all."""


class Contents:
    def __init__(self, files: list[File], course: Course, opener: Opener) -> None:
        self.modules: list[Module] = []
        self.notebooks: list[Notebook] = []
        self.answered: list[Answered] = []
        self.documents: list[Module] = []
        """Text that holds definitions but can't be run, and whose layout can't be trusted."""
        self.unread: list[Unread] = []
        self.paths: list[PurePosixPath] = []
        self.clones: set[PurePosixPath] = set()
        """The folders that are copies of the whole course."""
        self._course, self._opener = course, opener
        self._asked = {name for names in course.names.values() for name in names}
        self._quiz_stems = {plain_stems(f"{quiz}.toml")[0]: quiz for quiz in course.quizzes}
        self._text_room, self._rich_room = MAX_TEXT_BYTES, MAX_RICH_BYTES
        self._add(files, 0)

    def _add(self, files: list[File], nesting: int) -> None:
        self.paths += [file.path for file in files]
        check_count(len(self.paths))
        given = CourseFiles({file.path for file in files}, self._course)
        self.clones |= given.clones
        for folder in given.unsure:
            self.unread.append(Unread(f"{folder}/ was not marked: it may be the course's own."))
        for file in sorted(
            (file for file in files if file.path not in given), key=_likeliest_first
        ):
            try:
                self._add_file(file, nesting)
            except Refused as error:
                self._refused(file, f"{file.path} {error}.", isinstance(error, TooLarge))
            except Unreadable as error:
                self.unread.append(Unread(str(error)))

    def _add_file(self, file: File, nesting: int) -> None:
        kind = kind_of(file.path.name)
        if kind == "opaque" or (kind == "ignored" and ".py." in file.path.name):
            raise Refused(_NOT_PLAIN)
        if kind == "ignored":
            if self._is_named_for_quiz(file):
                self.unread.append(Unread(f"{file.path} {_NOT_PLAIN}.", self._course.quizzes))
            return
        if kind == "archive":
            return self._add_archive(file, nesting)
        may_be_renamed = kind == "other" and file.path.suffix.lower() in ("", ".txt", ".json")
        if kind in ("notebook", "document") or may_be_renamed:
            content = file.read(min(self._rich_room, MAX_NOTEBOOK_BYTES))
            self._rich_room -= len(content)
        else:
            content = file.read(min(self._text_room, MAX_SOURCE_BYTES))
            self._text_room -= len(content)
        if kind == "document":
            return self._add_document(file, self._document_text(file, content))
        if starts_like_archive(content):
            return self._add_archive(file, nesting)
        text = decode(content).replace("\r\n", "\n").replace("\r", "\n")
        if _NOTEBOOK_START.match(text) or (kind == "notebook" and not self._is_script(text)):
            return self._add_notebook(file, text, is_export=False)
        if kind == "other":
            return self._add_other(file, content, text)
        if "\0" in text or text.lstrip().startswith(_NOT_TEXT):
            raise Refused("is not plain text: save it as Python source, in UTF-8")
        return self._add_python(file, text)

    def _refused(self, file: File, cause: str, is_too_large: bool) -> None:
        kind, exercise = kind_of(file.path.name), exercise_of(file.path.name, self._course)
        if kind == "python":
            self.modules.append(Module(file, Chunk(str(file.path), "", problem=cause)))
            if not exercise:
                self.unread.append(Unread(cause))
        elif self._is_named_for_quiz(file):
            self.unread.append(Unread(cause, self._course.quizzes if kind == "other" else None))
        elif exercise or kind != "other" or not is_too_large:  # else it is data
            self.unread.append(
                Unread(cause, [exercise] if exercise and kind != "notebook" else None)
            )

    def _add_archive(self, file: File, nesting: int) -> None:
        if nesting == MAX_NESTING:
            raise Unreadable(f"{file.path} is nested more than {MAX_NESTING} archives deep.")
        inside = self._opener.contents(file)
        if any(str(each.path).endswith(_DOCUMENT_PARTS[0]) for each in inside):
            raise Refused("is a Word file: hand in plain files")
        self._add(inside, nesting + 1)

    def _add_python(self, file: File, text: str) -> None:
        if self._is_named_for_quiz(file) and not _DEFINITION.search(text):
            self._add_sheet(file, text.encode())
        elif has_cells(text) and self._is_export(file, text):
            self._add_notebook(file, text, is_export=True)
        else:
            self._add_answers_among_code(file, assigned_answers([text], self._course), text)
        self.modules.append(Module(file, Chunk(str(file.path), plain_python(text))))

    def _is_export(self, file: File, text: str) -> bool:
        """An exercise's own file is a plain module, unless a cell keeps it from running."""
        return not exercise_of(file.path.name, self._course) or not parse(plain_python(text))

    def _is_script(self, text: str) -> bool:
        defines = not self._asked.isdisjoint(_DEFINITION.findall(text[:MAX_SOURCE_BYTES]))
        return defines and len(text) <= MAX_SOURCE_BYTES and bool(parse(plain_python(text)))

    def _add_notebook(self, file: File, text: str, *, is_export: bool) -> None:
        # A third of the reader, which a folder of modules doesn't need.
        from grader.submissions.notebook.cells import exported_cells, notebook_cells
        from grader.submissions.notebook.reading import Notebook

        if len(self.notebooks) >= max(MAX_NOTEBOOKS, 2 * len(self._course.exercises)):
            raise Unreadable(f"It holds more than {len(self.notebooks)} notebooks.")
        cells = (exported_cells if is_export else notebook_cells)(text, file.path)
        notebook = Notebook(file, cells, self._course)
        self.notebooks.append(notebook)
        self.unread += map(Unread, notebook.too_long)
        added = "\n".join(cell.text for cell in cells if not (cell.is_test or cell.is_labelled))
        self._add_answers_among_code(file, notebook.quiz_answers, added)
        for path, chunk in notebook.written_files.items():
            made = file._replace(path=file.path.parent / path)
            self.modules.append(Module(made, chunk, is_real=False))

    def _add_answers_among_code(self, file: File, assigned: Written, text: str) -> None:
        """Without our variables, a list such as `q1 = "c"` or `# 1. c` will do."""
        quizzes = self._course.quizzes
        if quizzes and not any(any(each.values()) for each in assigned.values()):
            lines = _LISTED_ANSWER.findall(f"\n{text}")
            if lines and (sheet := self._sheet_in(file, "\n".join(lines).encode())):
                assigned = sheet.written
        if assigned:
            self.answered.append(Answered(file, assigned))

    def _add_other(self, file: File, content: bytes, text: str) -> None:
        name = file.path.name
        if re.search(r"^\[\[question\]\]", text, re.MULTILINE):  # the quiz itself
            if re.search(r"^[# ]*+answer\b", text, re.MULTILINE | re.IGNORECASE):
                cause = f"{file.path} has answers among its questions: put them in answers.toml."
                self.unread.append(Unread(cause, self._course.quizzes))
            return
        if self._is_script(text) and not name.lower().endswith(".md"):
            return self._add_python(file, text)
        if self._is_named_for_quiz(file):
            self._add_sheet(file, content)
        elif sheet := self._sheet_in(file, content):
            self.answered.append(Answered(file, sheet.written, sheet))
        self._search(file, text[:MAX_SOURCE_BYTES])

    def _add_sheet(self, file: File, content: bytes) -> None:
        named = next(filter(None, map(self._quiz_stems.get, plain_stems(file.path.name))), "")
        sheet = Sheet(content, self._course.quizzes.values(), str(file.path), default=named)
        self.answered.append(Answered(file, sheet.written, sheet))

    def _sheet_in(self, file: File, content: bytes) -> Sheet | None:
        """Any file is one, if it has a quiz's heading or answers half of its questions."""
        quizzes = self._course.quizzes.values()
        if not quizzes or len(content) > MAX_ANSWERS_BYTES or file.path.suffix.lower() in _DATA:
            return None
        sheet = Sheet(content, quizzes, str(file.path))
        for quiz in quizzes:
            least = 1 if quiz.id in sheet.named else max(len(quiz.questions) / 2, 2)
            if len(sheet.answers(quiz)) >= least:
                return sheet
        return None

    def _is_named_for_quiz(self, file: File) -> bool:
        stem = plain_stems(file.path.name)[1]
        if not self._course.quizzes or exercise_of(file.path.name, self._course):
            return False
        if kind_of(file.path.name) == "python":
            return stem in ("answers", "quiz", "quiz_answers")
        says_so = bool(re.search(r"(?<![a-z])(answers?|quiz)(?![a-z])", stem))
        return says_so or (
            stem in self._quiz_stems and file.path.suffix.lower() in (".toml", ".txt")
        )

    def _add_document(self, file: File, text: str) -> None:
        cause = f"{file.path} may hold answers, but is not plain text: hand in answers.toml."
        if self._is_named_for_quiz(file) or self._sheet_in(file, text.encode()):
            self.unread.append(Unread(cause, self._course.quizzes))
        self._search(file, text)
        if file.path.name == "link.html":  # Canvas's record of a web address
            raise Refused("is a link, which is not followed")

    def _search(self, file: File, text: str) -> None:
        """Text that is not run may still be the work, or be named as if it were."""
        exercise = exercise_of(file.path.name, self._course)
        is_nameless = exercise and not self._course.names[exercise]
        if not self._asked.isdisjoint(_DEFINITION.findall(text.replace("\0", ""))) or (
            is_nameless and file.path.suffix.lower() not in _DATA
        ):
            self.documents.append(Module(file, Chunk(str(file.path), text)))
        for quiz, written in assigned_answers([text], self._course).items():
            if any(written.values()) and kind_of(file.path.name) == "document":
                self.answered.append(Answered(file, {quiz: written}))

    def _document_text(self, file: File, content: bytes) -> str:
        import html  # seldom needed

        if not file.path.suffix.lower().startswith(".htm"):
            parts = self._opener.files(io.BytesIO(content), str(file.path))
            texts = [part for part in parts if str(part.path) in _DOCUMENT_PARTS]
            if not texts:
                raise Refused(_NOT_PLAIN)
            content = texts[0].read(min(self._rich_room, MAX_TEXT_BYTES))
            self._rich_room -= len(content)
        marked_up = re.sub(r"<(?:w:tab|text:tab|text:s)\b[^<>]*+>", " ", decode(content))
        text = html.unescape(re.sub(r"<[^<>]*+>", "", re.sub(_LINE_END, "\n", marked_up)))
        return text.replace("\N{NO-BREAK SPACE}", " ")


def _likeliest_first(file: File) -> tuple[int, int, PurePosixPath]:
    """So that the work is read before the room runs out."""
    order = {"python": 0, "notebook": 1}.get(kind_of(file.path.name), 2)
    return order, len(file.path.parts), file.path
