"""Tells the course's own files, which come back in clones and workspaces, from a learner's."""

from collections import defaultdict
from pathlib import PurePosixPath

from grader.course import Course
from grader.course.course import MANIFEST
from grader.submissions.names import original_stem, stem_of

_SECRET_FOLDERS = ("suites", "mistakes", "explanations")


class CourseFiles:
    """A clone's solutions and drills, lessons, and provided files. All are known by their paths."""

    def __init__(self, paths: set[PurePosixPath], course: Course) -> None:
        items = {*course.exercises, *course.quizzes}
        folders = {path.parent for path in paths}
        with_secrets = {
            path.parent.parent
            for path in paths
            if path.parent.name in _SECRET_FOLDERS
            and stem_of(path.name).removeprefix("test_") in items
        }
        solutions = {folder for folder in with_secrets if "solution" in folder.name.lower()}
        self.clones = {folder.parent for folder in solutions}
        """The folders that are copies of the whole course."""
        roots = {path.parent.parent for path in paths if path.parts[-2:] == MANIFEST.parts}
        roots |= {p.parent.parent for p in paths if p.parent.name == "quizzes" and p.stem in items}

        self._folders = {folder / name for folder in with_secrets for name in _SECRET_FOLDERS}
        self._folders |= {
            f for f in folders if f.parent.name == "quizzes" and f.parent.parent in roots
        }
        for root in roots | self.clones:
            if root / "grader" / "__init__.py" in paths:  # the bundled course comes with all this
                self._folders |= {root / "grader", root / "docs", root / "tests"}
        unsure = ({root / "solutions" for root in roots} & folders) - solutions
        # A course of quizzes has only its key there.
        self.unsure = [f for f in sorted(unsure) if course.exercises and f not in self]
        """Folders where a clone has its solutions, but without the suites to prove it."""
        self._folders |= solutions | unsure
        self._provided: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for path in map(PurePosixPath, course.provided):
            self._provided[path.name].append(path.parts)

    def __contains__(self, path: PurePosixPath) -> bool:
        return (
            (bool(self._folders) and not self._folders.isdisjoint(path.parents))
            or path.parts[-2:] == MANIFEST.parts
            or (path.parts[-2:-1] == ("lessons",) and path.suffix == ".md")
            or any(
                self._is_provided((*path.parts[:-1], name))
                for name in (path.name, original_stem(path.stem) + path.suffix)
            )
        )

    def _is_provided(self, parts: tuple[str, ...]) -> bool:
        """An LMS may have dropped its folders."""
        return any(
            given[-len(parts) :] == parts or parts[-len(given) :] == given
            for given in self._provided.get(parts[-1], ())
        )
