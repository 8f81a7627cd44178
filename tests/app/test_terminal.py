"""The installed command, on a real terminal."""

import re
import signal
import sys
import tomllib

import psutil

from app.driving import ENDLESS, RIGHT
from app.terminal import Terminal
from support import BIN, copy_course

GRADER = BIN / "grader"


def saved(folder):
    return tomllib.loads((folder / "answers.toml").read_text())


def test_the_first_run_in_a_clone_makes_a_workspace_with_the_edited_stub(tmp_path):
    clone = copy_course(tmp_path)
    (clone / "exercises/he.py").write_text("# my start\n")
    with Terminal([GRADER, "quiz"], clone) as terminal:
        terminal.expect("Copy in your work on he")
        terminal.type("\r")
        terminal.expect("Question 1 of 12")
        terminal.type("j\r")
        terminal.expect("Saved.")
        terminal.type("q")
        terminal.expect("Your work is in")
        assert terminal.exit_code() == 0
    assert list(saved(clone / "workspace")["feedforward"]) == ["q1"]
    assert (clone / "workspace/exercises/he.py").read_text() == "# my start\n"


def test_kill_9_loses_no_typing_and_leaves_no_process(workspace):
    workspace.module_path("double").write_text(ENDLESS)
    with Terminal([GRADER], workspace.root) as terminal:
        terminal.expect("Doubling")
        terminal.type("\r")
        terminal.expect("still running")
        terminal.type("e")
        terminal.expect("Undo")
        terminal.settle(0.3)
        terminal.type("\x1b[200~# unsaved\x1b[201~")
        terminal.expect("not saved")
        children = psutil.Process(terminal.process.pid).children(recursive=True)
    _, left = psutil.wait_procs(children, 2)
    assert children and all(child.status() == psutil.STATUS_ZOMBIE for child in left)
    with Terminal([GRADER], workspace.root) as terminal:
        terminal.expect("Doubling")
        terminal.type("\r")
        terminal.expect("back in the editor")
        terminal.type("\x11")
        assert terminal.exit_code() == 0
    assert "# unsaved" in workspace.module_path("double").read_text()


def test_the_learners_own_editor_and_no_color(tmp_path, workspace):
    editor = tmp_path / "my editor.py"
    editor.write_text(f"import sys\nopen(sys.argv[1], 'w').write({RIGHT!r})\n")
    env = {"EDITOR": f'"{sys.executable}" "{editor}"', "NO_COLOR": "1"}
    with Terminal([GRADER], workspace.root, env) as terminal:
        terminal.expect("Doubling")
        terminal.type("\r")
        terminal.expect("Not started")
        terminal.type("o")
        terminal.expect("All checks pass")
    codes = {
        code
        for found in re.findall(rb"\x1b\[([\d;]+)m", terminal.raw)
        for code in found.split(b";")
    }
    assert b"1" in codes and codes <= {b"0", b"1", b"2", b"3", b"4", b"7", b"39", b"49"}


def test_watching_reports_each_save_until_ctrl_c(workspace):
    workspace.module_path("triple").write_text("def triple(n):\n    return 3 * n\n")
    with Terminal([GRADER, "check", "--watch"], workspace.root) as terminal:
        terminal.expect("4/11 points. Waiting")
        workspace.module_path("double").write_text(RIGHT)
        terminal.expect("8/11 points. Waiting")
        (workspace.root / "answers.toml").write_text('[numbers]\neven = "b"\n')
        terminal.expect("9/11 points. Waiting")
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.exit_code() == 0
    assert terminal.raw.count(b"triple") == 1


def test_the_plain_quiz_asks_every_kind_and_a_retry_changes_no_mark(workspace):
    def answer(prompt, *options):
        terminal.expect(prompt)
        shown = terminal.raw.decode().rpartition("Question ")[2]
        terminal.type(" ".join(re.search(rf"(\d)\. {o}", shown)[1] for o in options) + "\n")

    with Terminal([GRADER, "quiz", "--plain"], workspace.root) as terminal:
        answer("number of your answer", "three")
        answer("all that apply", "seven", "eleven")
        terminal.expect("Type a number")
        terminal.type("lots\n 0,746\ny\n")
        answer("number of your answer", "four")
        terminal.expect("Score: 2 of 3 right (2/3 points). Right on a retry: 1")
        assert terminal.exit_code() == 0
    assert b"Three is odd." in terminal.raw and b"lots is not a number" in terminal.raw
    assert saved(workspace.root)["numbers"] == {"even": "a", "primes": ["a", "c"], "share": 0.746}


def test_double_clicks_open_and_close_one_screen(workspace):
    def double_click(column, row):
        terminal.type(f"\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m" * 2)

    with Terminal([GRADER], workspace.root) as terminal:
        terminal.expect("Doubling")
        terminal.type("\x10")
        terminal.expect("Search for commands")
        double_click(20, 1)
        terminal.expect("Progress")
        terminal.settle(0.3)
        double_click(8, 4)
        terminal.expect("hints: 0 of 2")
        terminal.type("\x1b")
        terminal.expect("Next to do")


def test_quitting_during_a_check_still_says_where_the_work_is(workspace):
    workspace.module_path("double").write_text(ENDLESS)
    with Terminal([GRADER], workspace.root.parent) as terminal:
        terminal.expect("Doubling")
        terminal.type("\r")
        terminal.expect("still running")
        terminal.type("q")
        terminal.expect("Your work is in")
