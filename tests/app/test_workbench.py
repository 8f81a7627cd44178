import shutil

import pytest

from app.driving import ENDLESS, LARGE, RIGHT, SMALL, WRONG, studying
from grader.workspace import create_workspace

pytestmark = pytest.mark.anyio


def backups(workspace):
    return sorted(path.read_text() for path in (workspace.state / "backups").iterdir())


async def test_typing_replaces_the_placeholder_indents_and_can_be_undone(workspace):
    path = workspace.module_path("double")
    async with studying(workspace, "double", SMALL) as student:
        await student.sees("Not started", "To double a number")
        await student.press("e")
        await student.type("if n:\nn*=2\n")
        await student.press("backspace")
        await student.type("return n")
        await student.press("ctrl+s")
        await student.sees("All checks pass · 4/4", "4/11 points")
        assert path.read_text().endswith("    if n:\n        n*=2\n    return n\n")
        await student.press("ctrl+z", "escape")
        await student.sees("checks pass · 0/4")


async def test_a_save_by_rename_shows_prints_and_the_failing_line_as_text(workspace):
    path, draft = workspace.module_path("double"), workspace.root / "draft"
    async with studying(workspace, "double") as student:
        await student.sees("Not started")
        draft.write_text("def double(n):\n    print('[bold]x\\33[2J')\n    return n / 0\n\n")
        draft.replace(path)
        await student.sees("[bold]x\\x1b[2J", "▶ exercises/double.py, line 3", "2      print(")
        assert "\x1b" not in student.screen
        await student.press("e")
        await student.until(lambda: student.app.focused.cursor_location == (2, 16))


async def test_an_endless_loop_leaves_the_keys_working_and_the_next_save_ends_it(workspace):
    workspace.module_path("double").write_text(ENDLESS)
    async with studying(workspace, "double") as student:
        await student.sees("still running")
        await student.press("h")
        await student.sees("Hint 1 of 2")
        workspace.module_path("double").write_text(RIGHT)
        await student.sees("All checks pass")


async def test_hints_open_one_at_a_time_and_the_next_sitting_resumes(workspace):
    async with studying(workspace, "double") as student:
        await student.press("h")
        await student.sees("Use multiplication")
        assert "The factor is two" not in student.screen
        await student.press("n", "ctrl+t")
        await student.sees("exercises/triple.py")
    async with studying(workspace) as student:
        assert student.app.theme == "grader-light"
        await student.press("enter")
        await student.sees("exercises/triple.py", "Lesson")
        await student.press("p")
        await student.sees("hints: 1 of 2 open", "Use multiplication")


async def test_a_long_hint_opens_at_its_start(workspace):
    lesson = workspace.course.root / "exercises/lessons/double.md"
    lesson.write_text("A line.\n\n" * 20 + "## Hints\n\n### One\n\nFirst.\n\n" + "More.\n\n" * 20)
    async with studying(workspace, "double", SMALL) as student:
        await student.press("h")
        await student.sees("Hint 1 of 1", "First.")


async def test_the_solution_waits_for_a_pass_and_reset_asks_and_keeps_a_backup(workspace):
    path = workspace.module_path("double")
    path.write_text(WRONG)
    async with studying(workspace, "double") as student:
        await student.sees("1 of 2 checks pass")
        await student.press("s", "x", "enter")
        await student.sees("h opens 2 more hints")
        assert "Reference" not in student.screen and path.read_text() == WRONG
        path.write_text(RIGHT)
        await student.sees("All checks pass")
        await student.press("s")
        await student.sees("return 2 * n", "return n + n")
        await student.press("x", "y")
        await student.sees("Not started", "YOUR CODE HERE")
        assert "return 2 * n" not in student.screen
    assert backups(workspace) == [RIGHT]


@pytest.mark.parametrize("key", ["m", "d"])
async def test_both_versions_survive_a_change_on_disk_while_typing(workspace, key):
    path = workspace.module_path("double")
    mine = path.read_text().replace("# YOUR CODE HERE\n    raise NotImplementedError", "pass")
    async with studying(workspace, "double") as student:
        await student.press("e")
        await student.type("pass")
        path.write_text(RIGHT)
        await student.sees("also changed on disk")
        await student.press("ctrl+s", key)
        await student.sees("is kept as")
    kept, other = (mine, RIGHT) if key == "m" else (RIGHT, mine)
    assert (path.read_text(), backups(workspace)) == (kept, [other])


async def test_a_kit_runs_the_examples_and_says_that_hidden_checks_remain(kit):
    kit.module_path("double").write_text(RIGHT)
    async with studying(kit, "double") as student:
        await student.sees("All examples pass", "Hidden")
        assert "Solution" not in student.screen


async def test_a_broken_course_is_a_message_and_r_tries_again(workspace):
    suite = workspace.course.suite_path("double")
    source = suite.read_text()
    suite.write_text("def test_broken(:\n")
    async with studying(workspace, "double") as student:
        await student.sees("could not be checked", "line 1")
        suite.write_text(source)
        await student.press("r")
        await student.sees("Not started")


async def test_a_sandbox_that_cannot_start_is_not_blamed_on_the_learner(workspace, monkeypatch):
    for name in ("sys.executable", "sys._base_executable"):  # Windows starts the second
        monkeypatch.setattr(name, str(workspace.root / "no-python"))
    async with studying(workspace, "double") as student:
        await student.sees("could not be checked", "The grader failed")
        monkeypatch.undo()
        await student.press("r")
        await student.sees("Not started")


async def test_help_the_palette_and_zoom(workspace):
    async with studying(workspace, "double", SMALL) as student:
        await student.click_on("? Help")
        await student.sees("Open the next hint")
        await student.press("escape", "question_mark")
        await student.sees("Open the next hint")
        await student.press("escape", "z")
        await student.until(lambda: "Not started" not in student.screen)
        await student.press("ctrl+p", *"next hint")
        await student.sees("Key: h")
        await student.press("enter")
        await student.sees("Hint 1 of 2")
        await student.press("ctrl+p", *"Tripl")
        await student.sees("Go to: Tripling")
        await student.press("enter")
        await student.sees("triple in")


async def test_after_the_last_hint_the_solution_is_offered_and_a_kit_says_it_has_none(
    workspace, kit
):
    async with studying(workspace, "double", SMALL) as student:
        await student.press("h", "h", "h")
        await student.sees("Show the solution?")
        await student.press("enter")
        assert "return 2 * n" not in student.screen
        await student.press("s", "y")
        await student.sees("return 2 * n", "raise NotImplementedError", "0/11 points")
    async with studying(kit, "double") as student:
        await student.press("h", "h", "h")
        await student.sees("holds no solutions")


async def test_help_in_the_editor_lists_only_keys_that_work_there(workspace):
    async with studying(workspace, "double", SMALL) as student:
        await student.press("e", "f1")
        await student.sees("Find text", "Comment the selected", "Save, and leave")
        assert "hint" not in student.screen


async def test_a_version_that_passed_is_kept_and_can_be_restored(workspace):
    path = workspace.module_path("double")
    async with studying(workspace, "double", SMALL) as student:
        await student.press("b")
        await student.sees("no backup")
        await student.press("e", *"return n+n", "ctrl+s")
        await student.sees("All checks pass")
        passing = path.read_text()
        await student.press("1", "ctrl+s", "2", "escape", "x", "y", "b")
        await student.sees("Backups of exercises/double.py", "return n+n12")
        await student.press("down", "enter", "y")
        await student.sees("All checks pass")
    assert path.read_text() == passing and len(backups(workspace)) == 3


async def test_the_palette_finds_a_passage_but_no_hint_and_a_lesson_links_on(bundled):
    async with studying(bundled, size=SMALL) as student:
        await student.press("/", *"np.clip")
        await student.sees("nothing found")
        await student.press("escape")
        await student.search("leaky slope")
        await student.sees("Finding dead neurons", "Leaky ReLU guards")
        await student.until(lambda: "outputs 0 whenever" not in student.screen)
        await student.press("l")
        await student.sees("Spread across inputs")
        await student.search("shapes")
        await student.press("l", *"drill", "enter")
        await student.sees("━ Give a shape")


async def test_a_course_of_161_exercises_and_no_quiz(tmp_path, course):
    shutil.rmtree(course.root / "quizzes")
    entries = "".join(
        f'[[exercise]]\nid = "e{n}"\ntitle = "No. {n}"\npoints = 1\n' for n in range(161)
    )
    (course.root / "exercises/course.toml").write_text(
        f'format = 1\nid = "x"\ntitle = "X"\n{entries}'
    )
    for n in range(161):
        shutil.copy(course.solution_path("double"), course.solution_path(f"e{n}"))
        shutil.copy(course.suite_path("double"), course.suite_path(f"e{n}"))
    workspace = create_workspace(tmp_path / "large", type(course)(course.root))
    workspace.module_path("e160").write_text(RIGHT)
    async with studying(workspace, size=SMALL) as student:
        await student.press("/", *"no. 160", "enter")
        await student.sees("All checks pass", "1/161 points")


async def test_the_code_is_wrapped_anew_beside_the_solution_after_a_scroll(workspace):
    lesson = workspace.course.root / "exercises/lessons/double.md"
    lesson.write_text("The top.\n\n" + "A line.\n\n" * 40)
    workspace.module_path("double").write_text(f"{RIGHT}# {'word ' * 13}the_last_word\n")
    async with studying(workspace, "double", LARGE) as student:
        await student.sees("All checks pass", "word the_last_word")
        await student.press("pagedown")
        await student.until(lambda: "The top" not in student.screen)
        await student.press("s")
        await student.sees("return 2 * n", "the_last_word")


async def test_after_a_reset_the_placeholder_is_selected_again_and_tabs_are_pasted_as_spaces(
    workspace,
):
    async with studying(workspace, "double", SMALL) as student:
        await student.sees("Not started")
        await student.press("e", *"return 0", "escape")
        await student.sees("1 of 2 checks pass")
        await student.press("x", "y")
        await student.sees("Not started")
        await student.press("e")
        await student.paste("if n:\r\n\t\tn *= 2\r\treturn n  #\tdone")
        await student.press("escape")
        await student.sees("All checks pass")
    assert workspace.module_path("double").read_text().endswith("\n    return n  #\tdone\n")


async def test_leaving_the_editor_never_hides_that_the_text_is_not_saved(workspace):
    async with studying(workspace, "double", SMALL) as student:
        await student.press("e", *"return n + n")
        workspace.module_path("double").write_text(WRONG)
        await student.press("escape")
        await student.sees("Two versions")
        await student.press("escape")
        await student.sees("Your latest changes are not", "1 of 2 checks pass")
        await student.press("e", "escape", "m")
        await student.sees("All checks pass")
        assert "latest changes" not in student.screen


async def test_a_file_that_is_overwritten_or_deleted_elsewhere_is_backed_up(workspace):
    path = workspace.module_path("double")
    async with studying(workspace, "double") as student:
        await student.press("e", *"return 0", "escape")
        typed = path.read_text()
        path.write_text(RIGHT)
        await student.sees("All checks pass", "return n + n")
        path.unlink()
        await student.sees("There is no double.py", "not on disk")
        assert backups(workspace) == sorted([typed, RIGHT])
        await student.press("e", "escape")
        assert not path.exists()
        await student.press("e", "ctrl+s")
        await student.sees("All checks pass")


async def test_a_short_lesson_stays_at_the_top_and_notices_do_not_pile_up(kit):
    async with studying(kit, "double", LARGE) as student:
        await student.press(*"hhhhh")
        await student.sees("The factor is two", "no more hints")
        assert "Doubling" in student.screen.split("\n")[2]
        assert student.notices.count("no more hints") == 1
        await student.press("n", "e", *"return 1", "escape")
        await student.sees("untried")
        assert "only the visible" not in student.screen
        await student.press("x", "y")
        await student.sees("Not started")
        assert "h Hint" not in student.screen


async def test_among_many_checks_the_score_and_the_failures_are_in_view(workspace):
    suite = """import pytest
from double import double

@pytest.mark.parametrize("n", range(23))
def test_case(n):
    assert double(n) == 2 * n
"""
    workspace.course.suite_path("double").write_text(suite)
    workspace.module_path("double").write_text("def double(n):\n    return min(2 * n, 41)\n")
    async with studying(workspace, "double", SMALL) as student:
        await student.sees("21 of 23 pass · 3.65/4")
        assert student.screen.count("✗") == 3  # the title, the verdict and the other failure
