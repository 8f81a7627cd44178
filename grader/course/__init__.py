"""A course is a folder of data: `exercises/` and `quizzes/` are public, `solutions/` is not."""

from grader.course.course import Course, bundled_course, course_here, load_course
from grader.course.lessons import Lesson
from grader.course.models import Exercise, Mistake, Question, Quiz

__all__ = [
    "Course",
    "Exercise",
    "Lesson",
    "Mistake",
    "Question",
    "Quiz",
    "bundled_course",
    "course_here",
    "load_course",
]
