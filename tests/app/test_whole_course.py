import sys

import pytest

from app.driving import SMALL, studying
from support import COURSE, run_report, solution

pytestmark = [pytest.mark.anyio, pytest.mark.slow]


async def test_a_student_does_the_bundled_course_in_the_app(bundled):
    (quiz,) = COURSE.quizzes.values()
    key = COURSE.key(quiz)
    async with studying(bundled, size=SMALL) as student:
        await student.sees("0/142 points", "0 of 14 done")
        await student.press("enter")
        for name in COURSE.exercises:
            await student.sees(COURSE.exercises[name].title, "Not started")
            await student.press("e", "f7")
            await student.paste(solution(name))
            await student.press("escape")
            await student.sees("All checks pass · 10/10")
            await student.press("n")
        for number, question in enumerate(quiz.questions, start=1):
            await student.sees(f"Question {number} of 12")
            await student.choose(question.option(key[question.id]))
            await student.sees("✓ Right")
            await student.press("enter")
        await student.sees("Score: 12 of 12 right", "142/142 points")
        await student.press("escape")
        await student.sees("All done", "grader pack")

    done, report = run_report(bundled.root, *["--unconfined"] * (sys.platform != "linux"))
    assert (done.returncode, report["submissions"][0]["score"]) == (0, 142)
