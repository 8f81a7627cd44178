"""`grader nbgrader init`: adds a course, as one assignment, to an nbgrader course folder."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.course import Course, Quiz, load_course
from grader.course.course import MANIFEST, PUBLIC_FOLDERS
from grader.errors import UsageError
from grader.files import write_atomically
from grader.marking.proofs import prove_course
from grader.marking.runs import fresh_seed, open_marker
from grader.notebooks.config import (
    CONFIG_FILE,
    SETTINGS_FILE,
    AssignmentSettings,
    append_lines,
    load_nbgrader,
    missing_lines,
    read_settings,
    save_assignment,
)
from grader.notebooks.nodes import is_test, load_notebook, role, save_notebook
from grader.notebooks.source import source_notebook
from grader.quiz.issuing import issue
from grader.submissions.notebook.cells import test_tag
from grader.text import counted, listed, marks


def create_assignment(
    root: Path, course_folder: Path | None, only: Sequence[str], name: str | None, unconfined: bool
) -> list[str]:
    """Adds only what is missing, so it is safe to repeat. Gives the lines to show."""
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file: name a folder.")
    shown_root, root = root, root.resolve()
    settings = read_settings(root, unconfined)
    course = load_course(course_folder)
    name = name or course.id
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise UsageError(f"An assignment can't be called {name}: use letters, digits, _ and -.")
    known, own_copy = settings.assignments.get(name), root / "courses" / course.id
    if known and known.course is None:
        raise UsageError(f"{name} is an assignment of your own: choose another with --assignment.")
    earlier = root / str(known.course) if known else own_copy
    needs_copy = not (course_folder or known or (earlier / MANIFEST).exists())
    if not course_folder and not needs_copy:
        course = load_course(earlier)
    elif known:
        _refuse_another_course(course, name, earlier)
    seed = fresh_seed() if known is None or known.seed is None else known.seed
    course.require_solutions()
    items = course.select(only)
    with open_marker(course, only, settings.confinement) as marker:
        confined = marker.wait_for_sandbox() is not None
        prove_course(marker)
    source = source_notebook(course, items)

    root.mkdir(parents=True, exist_ok=True)
    app = load_nbgrader(root)
    folder = Path(app.coursedir.format_path(app.coursedir.source_directory, ".", name))
    path = folder / f"{course.id}.ipynb"
    _refuse_conflicts(course, only, path, is_ours=known is not None)
    config_lines = missing_lines(app, root)

    if needs_copy:
        course = _copy_course(course, own_copy)
    place = course.root.relative_to(root) if course.root.is_relative_to(root) else course.root
    entry = AssignmentSettings(course=place.as_posix(), seed=seed)
    save_assignment(root, name, entry, unconfined)
    append_lines(root, config_lines)
    is_new = not path.exists()
    if is_new:
        issue(course, [item for item in items if isinstance(item, Quiz)])
        save_notebook(path, source)
    for file, provided in course.provided.items():  # nbgrader releases what lies beside it
        if not (folder / file).exists():
            write_atomically(folder / file, provided.read_bytes())

    size = f"{counted(len(items), 'part')}, {marks(sum(item.points for item in items))} points"
    files = {
        os.path.relpath(path, root): f"the notebook: {size}" if is_new else "kept as it is",
        str(place / "solutions"): "suites, solutions and quiz key",
        SETTINGS_FILE: "the assignment's seed",
        CONFIG_FILE: "grader's lines added" if config_lines else "kept as it is",
    }
    return list(_welcome(shown_root, name, files, confined))


def _refuse_another_course(course: Course, name: str, earlier: Path) -> None:
    """A course may have moved, but an assignment can't become one of another course."""
    if (earlier / MANIFEST).exists() and load_course(earlier).id != course.id:
        raise UsageError(f"{name} is an assignment of {earlier}: choose another with --assignment.")


def _refuse_conflicts(course: Course, only: Sequence[str], path: Path, is_ours: bool) -> None:
    folder = path.parent
    if course.root.is_relative_to(folder.parent):
        raise UsageError(
            f"{course.root} lies in {folder.parent}, which nbgrader releases to students: move it."
        )
    if not is_ours and folder.is_dir() and any(folder.iterdir()):
        raise UsageError(
            f"{folder} already holds an assignment that {SETTINGS_FILE} doesn't list. "
            "Choose another name with --assignment."
        )
    if only and path.exists():
        tags = {role(cell)["grade_id"] for cell in load_notebook(path)["cells"] if is_test(cell)}
        present = [item.id for item in course.select() if test_tag(item.id) in tags]
        if present != [item.id for item in course.select(only)]:
            raise UsageError(
                f"{path} holds {listed(present)}, and may hold your edits. "
                "Move it away to have it written anew, or choose another name with --assignment."
            )


def _copy_course(course: Course, folder: Path) -> Course:
    """The instructor's own copy: it can be mended, and an upgrade of grader leaves it alone."""
    files = course.files(*PUBLIC_FOLDERS, "solutions")
    # The manifest comes last, so that a copy which has it is whole.
    for file in sorted(files, key=lambda file: file == course.root / MANIFEST):
        write_atomically(folder / file.relative_to(course.root), file.read_bytes())
    return load_course(folder)


def _welcome(root: Path, name: str, files: dict[str, str], confined: bool) -> Iterator[str]:
    yield f"The assignment {name} is ready in {root}:"
    width = max(map(len, files))
    yield from (f"  {file:{width}}  {purpose}" for file, purpose in files.items())
    if not confined:
        yield "This machine can't confine code: submissions will run with all your rights."
    yield "\nNext, in that folder:"
    for command in ("generate_assignment", "release_assignment", "collect"):
        yield f"  nbgrader {command} {name}"
    yield f"  grader nbgrader autograde {name}"
