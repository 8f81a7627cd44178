"""The example course's quiz of own numbers, and a learner who works from its text alone."""

import re
import shutil

from grader.course import load_course
from support import ROOT, write_files

EXAMPLE = ROOT / "docs" / "example-course"
QUIZ, KEY = "quizzes/shares.toml", "solutions/answers.toml"


def quiz_course(folder):
    """As it is before it has been handed out, and without its exercises."""
    for name in (QUIZ, KEY, "solutions/explanations/shares.toml"):
        write_files(folder, {name: (EXAMPLE / name).read_bytes()})
    manifest = 'format = 1\nid = "words"\ntitle = "Words"\n[[quiz]]\nid = "shares"\npoints = 2\n'
    edit(folder / QUIZ, 'lesson = "word_counts"\n', "")
    return load_course(write_files(folder, {"exercises/course.toml": manifest}))


def kit_of(course, folder):
    shutil.rmtree(folder / "quizzes", ignore_errors=True)
    return write_files(folder, course.kit())


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def worked(text):
    """The answer to either question."""
    match [int(number) for number in re.findall(r"\b\d+\b", text.partition("?")[0])]:
        case [words, times]:
            return round(100 * times / words, 2)
        case [first, second, both]:
            return float(first + second - both)
    raise AssertionError(text)
