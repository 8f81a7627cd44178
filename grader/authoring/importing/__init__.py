"""`grader course import`: makes a course from solutions and tests that someone has already."""

from grader.authoring.importing.command import Imported, import_course

__all__ = ["Imported", "import_course"]
