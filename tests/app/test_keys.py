"""No ordinary key press crashes the app, deletes code or changes a mark."""

from random import Random

import pytest

from app.driving import LARGE, RIGHT, SMALL, studying

pytestmark = pytest.mark.anyio

BODY = "def double(n):\n    m = n\n\n    return m + n\n"


def editor(student):
    return student.app.screen.query_one("#editor")


async def test_undoing_a_reset_that_brought_a_scrollbar(workspace):
    solution = workspace.course.solution_path("double")
    solution.write_text("# A line of the stub.\n" * 20 + solution.read_text())
    workspace.module_path("double").write_text(RIGHT)
    async with studying(workspace, "double", SMALL) as student:
        await student.press("x", "y", "e")
        await student.sees("YOUR CODE HERE")
        await student.press("ctrl+z")
        assert editor(student).text == RIGHT


async def test_undoing_a_paste_that_brought_a_scrollbar(workspace):
    async with studying(workspace, "double", LARGE) as student:
        await student.press("e")
        before = editor(student).text
        await student.paste("n = n\n" * 40)
        await student.until(lambda: editor(student).show_vertical_scrollbar)
        await student.press("ctrl+z")
        assert editor(student).text == before


@pytest.mark.parametrize("indent", ["    ", "\t"])
async def test_a_selection_is_indented_and_commented_in_single_steps(workspace, indent):
    text = BODY.replace("    ", indent)
    workspace.module_path("double").write_text(text)
    async with studying(workspace, "double") as student:
        await student.press("e", "shift+up", "shift+up", "shift+up", "tab")
        deeper = text.replace(indent, indent * 2)
        assert editor(student).text == deeper
        await student.press("shift+tab", "ctrl+underscore")
        assert editor(student).text == text.replace(indent, f"{indent}# ")
        await student.press("ctrl+underscore")
        assert editor(student).text == text
        await student.press("ctrl+z", "ctrl+z", "ctrl+z")
        assert editor(student).text == deeper


async def test_a_pass_is_selected_only_in_work_that_is_not_started(workspace):
    workspace.module_path("double").write_text("def double(n):\n    pass\n")
    workspace.module_path("triple").write_text("def triple(n):\n    pass\n    return 3 * n\n")
    async with studying(workspace, "double") as student:
        await student.sees("Not started")
        await student.press("e")
        assert editor(student).selected_text == "pass"
        await student.press("escape", "n")
        await student.sees("All checks pass")
        await student.press("e")
        assert editor(student).selected_text == ""


async def test_finding_text_types_nothing(workspace):
    workspace.module_path("double").write_text(BODY)
    async with studying(workspace, "double", SMALL) as student:
        await student.press("e", "ctrl+f", *"M x", "backspace")
        await student.sees("Find: M ", "1 of 2")
        await student.press("enter")
        await student.sees("2 of 2")
        await student.paste("nowhere")
        await student.sees("no match")
        await student.press("escape", "0", "escape")
    assert workspace.module_path("double").read_text() == BODY.replace("m +", "0m +")


@pytest.mark.parametrize("key", ["tab", "shift+tab"])
async def test_tab_goes_round_the_panes_without_entering_the_editor(workspace, key):
    workspace.module_path("double").write_text(RIGHT)
    async with studying(workspace, "double", LARGE) as student:
        await student.sees("All checks pass")
        await student.press(key, key, key)
        assert student.app.focused.id == "results"
        await student.press("escape", "q")
    assert workspace.module_path("double").read_text() == RIGHT


async def test_keys_that_arrive_together_keep_their_order_across_screens(workspace):
    async with studying(workspace, size=SMALL) as student:
        typed = [*"abc", "backspace", *"def", "left", "left", "_", "escape"]
        await student.press("enter", "e", *typed, "n", "e", *"xy", "escape", "escape")
        await student.press("down", "down", "enter", *"12", "backspace", "3")
        assert student.app.focused.value == "13"
    assert workspace.module_path("double").read_text().endswith('"""\n    abd_ef\n')
    assert workspace.module_path("triple").read_text().endswith('"""\n    xy\n')


async def test_keys_that_mean_something_else_elsewhere_delete_nothing(workspace):
    workspace.module_path("double").write_text(RIGHT)
    async with studying(workspace, "double") as student:
        await student.press(*"x = y", "e", "up", "ctrl+x", "ctrl+c", "f7", "ctrl+v")
        await student.paste("")
        assert editor(student).text == RIGHT


MOVES = ["up", "down", "left", "right", "home", "end", "pageup", "pagedown", "ctrl+left"]
SELECTS = ["shift+up", "shift+down", "shift+left", "shift+end", "f6", "f7"]
LAYOUT = ["tab", "shift+tab", "ctrl+underscore"]
EDITS = [*"ab(:é漢 ", "enter", "backspace", "delete", "ctrl+z", "ctrl+z", "ctrl+y", "ctrl+f"]
CUTS = ["ctrl+x", "ctrl+v", "ctrl+k", "ctrl+u", "ctrl+w", "ctrl+shift+k", "ctrl+s"]


@pytest.mark.parametrize(("seed", "size"), [(0, SMALL), (1, LARGE)])
async def test_random_editing_is_saved_whole_and_can_all_be_undone(workspace, seed, size):
    rng, path = Random(seed), workspace.module_path("double")
    path.write_text(BODY)
    async with studying(workspace, "double", size) as student:
        await student.press("e")
        for _ in range(12):
            await student.press(*rng.choices(MOVES + SELECTS + LAYOUT + EDITS + CUTS, k=15))
            await student.paste(rng.choice(["a = 1\r\n" * 30, "\tb " * 70, "\x1b[2J\x0c"]))
        await student.press("left", "ctrl+s")
        assert path.read_text(encoding="utf-8") == editor(student).text != BODY
        while editor(student).history.undo_stack:
            await student.press(*["ctrl+z"] * 10)
        await student.press("escape")
    assert path.read_text() == BODY


async def test_moving_selecting_and_indenting_at_random_loses_no_character(workspace):
    workspace.module_path("double").write_text(BODY)
    async with studying(workspace, "double", SMALL) as student:
        await student.press("e", *Random(2).choices(MOVES + SELECTS + LAYOUT * 3, k=150))
        assert "".join(editor(student).text.replace("#", "").split()) == "".join(BODY.split())
