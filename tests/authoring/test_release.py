"""The guide's example course, from release to marks."""

import re
import shutil

import pytest

from classes.forked import grader, run_report
from grader.course import load_course
from grader.course.stubs import without_marks
from support import COURSE, ROOT, write_files

EXAMPLE = ROOT / "docs" / "example-course"


@pytest.fixture
def course(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "course")


def release(course, name="kit"):
    return grader("course", "release", course.parent / name, cwd=course)


def write_kit(course, name="kit"):
    """What `release` writes, without its proofs."""
    return write_files(course.parent / name, load_course(course).kit())


def read(path):
    return path.read_text(encoding="utf-8")


def test_the_example_course_is_proved():
    done = grader("course", "verify", EXAMPLE, "--seeds", 1)
    assert (done.returncode, "survives" in done.stdout) == (0, False), done.stdout


@pytest.mark.parametrize("source", [EXAMPLE, ROOT], ids=["example", "bundled"])
def test_a_kit_holds_no_solution_suite_mistake_or_key(source, tmp_path):
    assert grader("course", "release", tmp_path / "kit", "--course", source).returncode == 0
    assert sorted(path.name for path in (tmp_path / "kit").iterdir()) == ["exercises", "quizzes"]
    kit = "\n".join(read(path) for path in (tmp_path / "kit").rglob("*") if path.is_file())
    course = load_course(source)
    secrets = ["SOLUTION", "grader.suite", "def test_", *(f"[{name}]" for name in course.quizzes)]
    for name in course.exercises:
        secrets += [mistake.says for mistake in course.mistakes(name)]
        secrets.append(
            course.solution(name).split("### BEGIN SOLUTION")[-1].split("###")[0].strip()
        )
    for quiz in course.quizzes.values():
        secrets += [text for table in course.explanations(quiz).values() for text in table.values()]
    assert [secret for secret in secrets if secret in kit] == []


@pytest.mark.parametrize(
    ("file", "copy_of", "told"),
    [
        ("exercises/totals.py", "solutions/totals.py", "would give away"),
        ("exercises/totals.py.bak", "solutions/totals.py", "would give away"),
        ("quizzes/key.toml", "solutions/answers.toml", "would give away"),
    ],
)
def test_release_refuses_what_would_give_marks_away(course, file, copy_of, told):
    shutil.copy(course / copy_of, course / file)
    done = release(course)
    assert (done.returncode, told in done.stderr) == (2, True)
    assert not (course.parent / "kit").exists()


def test_release_refuses_a_stub_that_earns_marks(course):
    solved = without_marks(read(course / "solutions/totals.py"))
    done = release(write_files(course, {"exercises/totals.py": solved + "# Edited.\n"}))
    assert (done.returncode, "the stub earns 4 points" in done.stderr) == (2, True)


def test_release_replaces_an_earlier_kit_but_nobodys_work(course):
    write_kit(course)
    assert release(course).returncode == 0
    write_files(course.parent, {"kit/exercises/totals.py": "mine = 1"})
    write_files(course.parent, {"kit/answers.toml": '[dicts]\nmissing = "b"'})
    assert "someone's work on totals, dicts" in release(course).stderr
    assert "holds solutions" in release(course, "course").stderr
    assert read(course.parent / "kit/exercises/totals.py") == "mine = 1"


def test_work_done_in_a_kit_is_checked_there_and_marked_in_full_later(course, tmp_path):
    write_kit(course)
    kit = tmp_path / "kit"
    write_files(kit, {"exercises/word_counts.py": "count_words = str.split"})
    checked = grader("check", cwd=kit)
    assert (checked.returncode, checked.stdout.count("not started")) == (1, 2)
    assert '>>> count_words("To be or not to be")' in checked.stdout
    almost = read(course / "solutions/word_counts.py").replace(".split()", '.split(" ")')
    answers = '[dicts]\nmissing = "b"\nkeys = "C, a"\nlength = "3,0"\n'
    write_files(kit, {"exercises/word_counts.py": almost, "answers.toml": answers})
    for name in ("totals", "best_month"):
        shutil.copy(course / f"solutions/{name}.py", kit / "exercises")
    assert read(kit / "exercises/data/sales.csv").startswith("region,")
    checked = grader("check", cwd=kit)
    assert checked.returncode == 0
    assert "Hidden checks" in checked.stdout
    assert "no solutions folder" in grader("run", "--course", kit, cwd=kit).stderr

    grader("pack", cwd=kit)
    _, report = run_report(tmp_path, kit / "submission.zip", "--course", course)
    counts, totals, script, quiz, _ = report["submissions"][0]["items"]
    assert (counts["score"], totals["score"], quiz["score"]) == (4, 4, 3)
    assert script["score"] == 3
    assert "parts at single spaces only" in counts["checks"][1]["message"]


@pytest.mark.parametrize("inside_kit", [False, True])
def test_update_brings_a_fix_in_and_keeps_the_learners_work(course, tmp_path, inside_kit):
    write_kit(course)
    work = tmp_path / "kit"
    if not inside_kit:
        work = tmp_path / "work"
        assert grader("start", work, cwd=tmp_path / "kit").returncode == 0
        shutil.rmtree(tmp_path / "kit")
    mine = read(work / "exercises/word_counts.py").replace("raise NotImplementedError", "return {}")
    write_files(work, {"exercises/word_counts.py": mine, "answers.toml": "[dicts]\nlength = 3\n"})

    for name in ("solutions/totals.py", "solutions/word_counts.py", "quizzes/dicts.toml"):
        fixed = (
            read(course / name).replace("Return a dict", "Give a dict").replace("be a key", "serve")
        )
        write_files(course, {name: fixed})
    for name in ("totals", "word_counts"):
        write_files(course, {f"exercises/{name}.py": load_course(course).stub(name)})
    write_kit(course, "kit2")
    done = grader("start", "--update", "--course", tmp_path / "kit2", cwd=work)

    assert "Updated exercises/totals.py" in done.stdout
    assert "Kept your exercises/word_counts.py" in done.stdout
    assert '+    """Give a dict' in done.stdout
    assert "Question keys of the quiz dicts" in done.stdout
    assert "Give a dict" in read(work / "exercises/totals.py")
    assert read(work / "exercises/word_counts.py") == mine
    assert read(work / "answers.toml") == "[dicts]\nlength = 3\n"
    again = grader("start", "--update", "--course", tmp_path / "kit2", cwd=work)
    assert again.stdout.startswith("The workspace is up to date")


def test_an_update_inside_a_kit_names_a_changed_lesson_and_keeps_notes_in_it(course, tmp_path):
    write_kit(course)
    kit, lesson = tmp_path / "kit", "exercises/lessons/word_counts.md"
    write_files(kit, {lesson: f"My notes.\n{read(kit / lesson)}"})
    write_files(course, {lesson: f"A fix.\n{read(course / lesson)}"})
    write_kit(course, "kit2")
    done = grader("start", "--update", "--course", tmp_path / "kit2", cwd=kit)
    (backup,) = (kit / ".grader" / "backups").iterdir()
    assert f"Updated {lesson}. The earlier one is .grader/backups/{backup.name}." in done.stdout
    assert read(backup).startswith("My notes.")
    assert read(kit / lesson).startswith("A fix.")


def test_options_that_were_handed_out_can_be_reworded_but_not_moved(course, tmp_path):
    (course / "solutions/versions.toml").unlink()
    assert release(course).returncode == 0
    quiz = read(course / "quizzes/dicts.toml")
    first, second, *_ = load_course(course).quizzes["dicts"].questions[0].options

    def marked(changes):
        text = re.sub("|".join(map(re.escape, changes)), lambda found: changes[found[0]], quiz)
        write_files(course, {"quizzes/dicts.toml": text})
        return grader("run", tmp_path / "kit", "--course", course, "--only", "dicts")

    assert marked({first: f"{first}!"}).returncode == 1
    done = marked({first: second, second: first})
    assert (done.returncode, "its options have moved" in done.stderr) == (2, True)


def test_update_refuses_another_course(tmp_path):
    grader("start", tmp_path)
    done = grader("start", "--update", "--course", EXAMPLE, cwd=tmp_path)
    assert (done.returncode, f"workspace for {COURSE.id}" in done.stderr) == (2, True)
