"""Each thing that is done around the marking, small and at ten times the size.

Most classes here answer only a quiz, so that running their code doesn't hide the rest.
"""

import json
import random
import shutil

from benchmarks import existing, notebooks
from benchmarks.cohort import make_class, write_class
from benchmarks.growth import GRADER, course_of, tenfold
from benchmarks.timing import timed
from classes.samples import KEY, zipped
from grader.course import load_course
from grader.quiz.own_numbers import SETS, code_for, draw_set, new_ticket, set_of
from support import BIN, ROOT, write_files

QUIZ = ("--only", "feedforward")
# A learner's file, the roster's header, and the learner's row.
SERVICES = {
    "Canvas": (
        "learner{n}x_{n}_9{n}_answers.toml",
        "Student,ID,Lab (1)\nPoints Possible,,50",
        "Learner {n},{n},",
    ),
    "Moodle": (
        "Ada L{n}_{n}_assignsubmission_file/answers.toml",
        "Identifier,Full name,Grade,Maximum Grade",
        "Participant {n},Ada L{n},,50",
    ),
    "Blackboard": (
        "Lab_1_s_{n}_attempt_2025-01-02-09-00-00_answers.toml",
        "Username,Lab [Total Pts: 50 Score] |1",
        "s_{n},",
    ),
    "Brightspace": (
        "{n}-77 - Ada Lx{n}x - Sep 24, 2024 926 PM/answers.toml",
        "OrgDefinedId,Last Name,First Name,Lab Points Grade <Numeric MaxPoints:50>",
        "#7{n},Lx{n}x,Ada,",
    ),
    "Gradescope": (
        "submission_{n}/answers.toml",
        "Email address,Lab (Real)",
        "s{n}@example.org,",
    ),
}


def run(folder, *arguments):
    return timed([GRADER, *arguments], folder, codes=(0,))


def answers(number):
    rng = random.Random(number)
    return "\n".join(line for line in KEY.split("\n") if line[:1] != "q" or rng.random() < 0.8)


def downloads(scratch):
    for service, (name, header, row) in SERVICES.items():

        def measure(size, service=service, name=name, header=header, row=row):
            numbers = range(10_000, 10_000 + size)
            files = {name.format(n=n): answers(n) for n in numbers}
            if service == "Gradescope":
                files["submission_metadata.yml"] = "".join(
                    f"submission_{n}:\n  :submitters:\n  - :email: s{n}@example.org\n"
                    for n in numbers
                )
            roster = "\n".join([header, *(row.format(n=n) for n in numbers)])
            write_files(scratch, {"class.zip": zipped(files), "in.csv": roster})
            options = ["--roster", "in.csv", "--grades", "out.csv"]
            return run(scratch, "run", "--class", "class.zip", *QUIZ, *options)

        tenfold(f"a {service} download and roster, {{}} learners", measure, 100)


def reports(scratch):
    for size in (100, 1000):
        write_class(scratch / f"{size}", make_class(size, seed=2))
        write_files(scratch, {f"{size}/s{n:05}/answers.toml": answers(n) for n in range(size)})
    for options in (
        "--json {}.json",
        "--csv marks.csv",
        "--junit junit.xml",
        "--html pages{}",
        "--regrade {}.json",
    ):

        def measure(size, options=options):
            return run(scratch, "run", "--class", size, *QUIZ, *options.format(size).split())

        tenfold(f"{options.split()[0]}, {{}} learners", measure, 100)

    def with_code(size):
        folders = sorted(scratch.glob("1000/*"))[:size]
        options = ["--only", "forward", "--min-score", 0, "--code", "code", "--html", "pages"]
        return run(scratch, "run", *folders, *options)

    tenfold("--code and --html on an exercise, {} learners", with_code, 20)


def own_numbers(scratch):
    course = load_course(ROOT / "docs" / "example-course")
    question = next(each for each in course.quizzes["shares"].questions if each.values)

    def sheet():
        text = draw_set("shares", question, set_of(ticket := new_ticket(), SETS)).text
        return f'[shares]\n{question.code_id} = "{code_for(ticket, text)}"\n{question.id} = 1\n'

    def measure(size):
        sheets = [sheet() for _ in range(size // 2)] * 2  # everyone shares with a friend
        write_files(scratch, {f"class/{n}/answers.toml": text for n, text in enumerate(sheets)})
        options = ["--course", course.root, "--only", "shares", "--csv", "marks.csv"]
        return run(scratch, "run", "--class", "class", *options)

    tenfold("own numbers, {} learners", measure, 100)


def authoring(scratch):
    def importing(size):
        files = {"README.md": "".join(f"## m{n}\n\nWrite `f`.\n\n" for n in range(size))}
        for n in range(size):
            files[f"src/m{n}.py"] = f"def f(x):\n    return x + {n}\n"
            files[f"tests/test_m{n}.py"] = f"from m{n} import f\ndef test_f(): assert f(0) == {n}\n"
        return run(write_files(scratch / f"{size}", files), "course", "import", ".", "course")

    def releasing(size):
        course = course_of(scratch / f"course{size}", size)
        for stub in range(1, size):
            shutil.copy(course / "exercises/average.py", course / f"exercises/e{stub}.py")
        return run(course, "course", "release", scratch / f"kit{size}")

    tenfold("grader course import, {} exercises", importing, 8)
    tenfold("grader course release, {} exercises", releasing, 8)


def bridge(scratch):
    course = existing.released(existing.EXAMPLE / "problem1.ipynb", scratch / "course")
    run(course, "nbgrader", "enable", "a")
    for size in (20, 200):
        root = shutil.copytree(course, scratch / f"{size}")
        texts = {str(n): json.dumps(existing.work_of(n, root)) for n in range(size)}
        timed([BIN / "nbgrader", "collect", "a"], notebooks.submit(root, "a", "work.ipynb", texts))
    commands = {
        "grader nbgrader autograde": [GRADER, "nbgrader", "autograde", "a"],
        "again, with --report": [GRADER, "nbgrader", "autograde", "a", "--report", "report"],
        "nbgrader generate_feedback": [BIN / "nbgrader", "generate_feedback", "a"],
        "nbgrader export": [BIN / "nbgrader", "export"],
    }
    for name, command in commands.items():

        def measure(size, command=command):
            return timed(command, scratch / f"{size}", codes=(0,))

        tenfold(f"{name}, {{}} notebooks", measure, 20)


def main(scratch):
    for part in (downloads, reports, own_numbers, authoring, bridge):
        (scratch / part.__name__).mkdir()
        part(scratch / part.__name__)
