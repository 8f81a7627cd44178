"""A course folder, read as it is needed."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from grader.course.answers import ANSWERS_FILE
from grader.course.keys import Key, read_explanations, read_key
from grader.course.lessons import Lesson, read_lesson
from grader.course.models import Exercise, Manifest, Mistake, MistakeFile, Quiz, QuizFile
from grader.course.reading import read_model, read_text
from grader.course.stubs import cut_stub, public_names
from grader.errors import CourseError, UsageError
from grader.sandbox.limits import Limits
from grader.sandbox.source import Chunk, Modules, module_name
from grader.text import listed

MANIFEST = Path("exercises", "course.toml")
PRISTINE_STUBS = Path("exercises", ".stubs")
"""In a kit, where learners may edit `exercises/<id>.py` in place."""
PUBLIC_FOLDERS = ("exercises", "quizzes")
Item = Exercise | Quiz


def bundled_course() -> Path:
    package = Path(__file__).resolve().parents[1]
    return package / "bundled" if (package / "bundled").is_dir() else package.parent


def load_course(folder: Path | None = None) -> "Course":
    folder = folder or bundled_course()
    if not (folder / MANIFEST).is_file():
        raise UsageError(f"{folder} is not a course: it has no {MANIFEST.as_posix()}")
    return Course(folder.resolve())


def course_here() -> "Course | None":
    return load_course(Path()) if MANIFEST.is_file() else None


class Course:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.solutions = root / "solutions"
        self.suites = self.solutions / "suites"
        self.has_solutions = self.solutions.is_dir()
        """False for a learner's kit."""
        self.manifest = read_model(root / MANIFEST, Manifest)
        self.id, self.title = self.manifest.id, self.manifest.title
        self.exercises = {exercise.id: exercise for exercise in self.manifest.exercise}
        self.limits = Limits(**vars(self.manifest.limits))
        self._stubs: dict[str, str] = {}
        self._mistakes: dict[str, MistakeFile] = {}

    @cached_property
    def quizzes(self) -> dict[str, Quiz]:
        return {entry.id: self._read_quiz(entry.id, entry.points) for entry in self.manifest.quiz}

    def require_solutions(self) -> None:
        if not self.has_solutions:
            raise UsageError(
                f"{self.root} is a learner's kit, not its course: it has no solutions folder. "
                "To try its visible examples, use `grader check`."
            )

    def select(self, only: Sequence[str] = ()) -> list[Item]:
        """The named exercises and quizzes, or all of them, in course order."""
        known = [*self.exercises, *(entry.id for entry in self.manifest.quiz)]
        if unknown := [name for name in only if name not in known]:
            raise UsageError(
                f"The course {self.id} has no {listed(unknown)}. It has {listed(known, 30)}."
            )
        chosen = [name for name in known if name in only or not only]
        return [self.exercises.get(name) or self.quizzes[name] for name in chosen]

    def solution_path(self, exercise: str) -> Path:
        return self.solutions / f"{exercise}.py"

    def suite_path(self, exercise: str) -> Path:
        return self.suites / f"test_{exercise}.py"

    def stub_path(self, exercise: str) -> Path:
        return self.root / "exercises" / f"{exercise}.py"

    def mistakes_path(self, exercise: str) -> Path:
        return self.solutions / "mistakes" / f"{exercise}.toml"

    def solution(self, exercise: str) -> str:
        return read_text(self.solution_path(exercise))

    def stub(self, exercise: str) -> str:
        """The stub as released, whatever someone has since typed into `exercises/`."""
        if exercise not in self._stubs:
            folder = self.solutions / "stubs" if self.has_solutions else self.root / PRISTINE_STUBS
            if (written := folder / f"{exercise}.py").exists():
                self._stubs[exercise] = read_text(written)
            elif self.has_solutions:
                self._stubs[exercise] = cut_stub(
                    self.solution(exercise), self.solution_path(exercise)
                )
            else:
                self._stubs[exercise] = read_text(self.stub_path(exercise))
        return self._stubs[exercise]

    @cached_property
    def names(self) -> dict[str, list[str]]:
        """The functions and classes that each exercise asks for."""
        path = self.solution_path if self.has_solutions else self.stub_path
        return {name: public_names(self.stub(name), path(name)) for name in self.exercises}

    @cached_property
    def provided(self) -> dict[str, Path]:
        """The files that come with the exercises, by their paths within `exercises/`."""
        own = {MANIFEST.name, *(f"{name}.py" for name in self.exercises)}
        folder = self.root / "exercises"
        found = {path.relative_to(folder).as_posix(): path for path in self.files("exercises")}
        return {
            name: path
            for name, path in found.items()
            if name not in own and not name.startswith("lessons/")
        }

    def provide(self, folder: Path) -> None:
        """Copy those files there."""
        for name, path in self.provided.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name)

    @cached_property
    def provided_modules(self) -> dict[str, list[Chunk]]:
        return {
            module_name(name): [Chunk(f"exercises/{name}", read_text(path))]
            for name, path in self.provided.items()
            if name.endswith(".py")
        }

    @cached_property
    def solution_modules(self) -> dict[str, list[Chunk]]:
        """With their helpers: the other modules and packages in `solutions/`."""
        packages = {each.module.partition(".")[0] for each in self._renamed}
        packages.update(path.parent.name for path in self.solutions.glob("*/__init__.py"))
        folders = (f"solutions/{name}" for name in sorted(packages - {"suites", "stubs"}))
        helpers = *sorted(self.solutions.glob("*.py")), *self.files(*folders)
        files = {
            path.relative_to(self.solutions).as_posix(): path
            for path in (*map(self.solution_path, self.exercises), *helpers)
            if path.suffix == ".py"
        }
        return {
            module_name(file): [Chunk(f"solutions/{file}", read_text(path))]
            for file, path in files.items()
        }

    @cached_property
    def suite_helpers(self) -> dict[str, Path]:
        """The modules that all suites may import, by name."""
        own = {self.suite_path(name) for name in self.exercises}
        found = {path.relative_to(self.suites): path for path in self.files("solutions/suites")}
        return {
            module_name(name.as_posix()): path
            for name, path in found.items()
            if path.suffix == ".py" and path not in own and name.parts[0] not in self.exercises
        }

    def with_provided(self, modules: Modules, exercise: str = "") -> Modules:
        """The course's copy of a provided module always wins."""
        aliases = self.aliases(exercise).items()
        others = {name: [Chunk(name, f"from {id} import *")] for name, id in aliases}
        return {**others, **modules, **self.provided_modules}

    def aliases(self, exercise: str) -> dict[str, str]:
        """The ids of those that are imported by another name. To hw2_main, utils is hw2_utils."""

        def kinship(other: Exercise) -> int:
            return len([*takewhile(bool, map(str.__eq__, other.id, exercise))])

        named = sorted(self._renamed, key=kinship)
        return {each.module: each.id for each in named}

    @cached_property
    def _renamed(self) -> list[Exercise]:
        return [each for each in self.exercises.values() if each.module != each.id]

    def modules_with(self, exercise: str, source: str) -> dict[str, list[Chunk]]:
        """The solutions, with other source in the place of one."""
        return self.solution_modules | {exercise: [Chunk(f"exercises/{exercise}.py", source)]}

    def lesson(self, exercise: str) -> Lesson:
        path = self.root / "exercises" / "lessons" / f"{exercise}.md"
        title = self.exercises[exercise].title
        return read_lesson(read_text(path) if path.exists() else f"# {title}", path)

    def mistakes(self, exercise: str) -> list[Mistake]:
        return self._mistake_file(exercise).mistake

    def equivalent_mutants(self, exercise: str) -> list[str]:
        return self._mistake_file(exercise).equivalent

    def mistaken_source(self, exercise: str, mistake: Mistake) -> str:
        source = self.solution_modules[exercise][0].text
        for old, new in mistake.replace.items():
            if old not in source:
                raise CourseError(
                    f"{self.mistakes_path(exercise)}: mistake {mistake.id}, replace: {old!r} is "
                    f"not in {exercise}.py: copy the text from the solution as it is now"
                )
            source = source.replace(old, new)
        return source

    def key(self, quiz: Quiz) -> Key:
        return read_key(self.solutions / ANSWERS_FILE, quiz)

    def explanations(self, quiz: Quiz) -> dict[str, dict[str, str]]:
        return read_explanations(self.solutions / "explanations" / f"{quiz.id}.toml", quiz)

    def files(self, *folders: str) -> Iterator[Path]:
        """The files in these folders, without caches and hidden files."""
        for folder in folders:
            for path in sorted((self.root / folder).rglob("*")):
                parts = path.relative_to(self.root).parts
                if path.is_file() and not any(
                    part.startswith((".", "__pycache__")) for part in parts
                ):
                    yield path

    def kit(self) -> dict[Path, bytes]:
        """What learners may have, by path: the public folders, with freshly cut stubs."""
        files = {p.relative_to(self.root): p.read_bytes() for p in self.files(*PUBLIC_FOLDERS)}
        for name in self.exercises:
            for folder in (Path("exercises"), PRISTINE_STUBS):
                files[folder / f"{name}.py"] = self.stub(name).encode()
        return files

    def marking_files(self) -> dict[str, bytes]:
        """All that can change a mark or a message, by path."""
        paths = (self.root / MANIFEST, *self.provided.values(), *self.files("quizzes", "solutions"))
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}

    @cached_property
    def hash(self) -> str:
        digest = hashlib.sha256()
        for name, written in self.marking_files().items():
            content = written.replace(b"\r\n", b"\n")
            digest.update(f"{name}\0{len(content)}\0".encode() + content)
        return digest.hexdigest()

    def _mistake_file(self, exercise: str) -> MistakeFile:
        if exercise not in self._mistakes:
            path = self.mistakes_path(exercise)
            self._mistakes[exercise] = (
                read_model(path, MistakeFile) if path.exists() else MistakeFile()
            )
        return self._mistakes[exercise]

    def _read_quiz(self, name: str, points: float) -> Quiz:
        path = self.root / "quizzes" / f"{name}.toml"
        file = read_model(path, QuizFile)
        for question in file.question:
            if question.lesson and question.lesson not in self.exercises:
                raise CourseError(
                    f"{path}: question {question.id}, lesson: name one of the exercises "
                    f"({listed(self.exercises)})"
                )
        return Quiz.model_construct(
            id=name, title=file.title, points=points, questions=file.question
        )
