"""Errors that are shown as a message, never as a traceback."""


class UsageError(Exception):
    """The command can't do what was asked: a missing path, say. Exit code 2."""


class CourseError(UsageError):
    """A course file is wrong. The message names the file, the field and the mend."""


class GraderError(Exception):
    """The grader itself failed, which is never a learner's zero. Exit code 3."""
