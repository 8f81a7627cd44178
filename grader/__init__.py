"""Auto-graded exercises and quizzes. `grader.mark("ada/")` gives a report: see docs/api.md."""

from grader.version import __version__ as __version__

__all__ = [
    "CheckResult",
    "Course",
    "CourseError",
    "GraderError",
    "ItemResult",
    "Report",
    "SubmissionResult",
    "UsageError",
    "WarmMarker",
    "load_course",
    "mark",
    "mark_class",
]

TYPE_CHECKING = False  # importing it from typing would take longer than all the rest
if TYPE_CHECKING:
    from grader.api import WarmMarker, load_course, mark, mark_class
    from grader.course import Course
    from grader.errors import CourseError, GraderError, UsageError
    from grader.results import CheckResult, ItemResult, Report, SubmissionResult
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'grader' has no attribute {name!r}")
        from grader import api, errors, results

        return next(vars(room)[name] for room in (errors, results, api) if name in vars(room))

    def __dir__():
        return sorted({*globals(), *__all__})
