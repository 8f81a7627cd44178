"""One failure at a time, the prompt, the script and the trace."""

import numpy as np
import pytest

from app.driving import ENDLESS, LARGE, MANIFEST, SMALL, WRONG, studying
from grader.course import load_course
from grader.tui.workbench.comparison import MOST_ROWS, side_by_side
from grader.workspace import create_workspace, find_workspace
from support import grader, mistaken, solution, write_files

pytestmark = pytest.mark.anyio

LOOPING = """def add(a, b):
    return a + b


def double(n):
    print("n is", n)
    total = 1
    for _ in range(2):
        total = add(total, n)
    return total
"""
JAR = """class Jar:
    ### BEGIN SOLUTION
    def __init__(self, sweets):
        self.sweets = sweets

    @classmethod
    def small(cls):
        return cls(3)

    def add(self, more):
        self.sweets += more

    def with_others(self, jars):
        return self.sweets + sum(jar.sweets for jar in jars)
    ### END SOLUTION
"""
JAR_TEST = """from double import Jar

def test_pouring():
    jar, other = Jar(100), Jar.small()
    jar.add(7)
    other.add(5)
    assert jar.with_others([other, Jar(1000)]) == 1115
"""


def marked(expected, got, width=80):
    """The lines, and the pieces of text that are marked as different."""
    shown = side_by_side(expected, got, width)
    pieces = [shown.plain[span.start : span.end] for span in shown.spans if "reverse" in span.style]
    return shown.plain, [piece for piece in pieces if piece]


@pytest.mark.parametrize(
    ("expected", "got", "marks"),
    [
        (np.array([[1.5, 2], [3, 4]]), [[1.5, 2 + 1e-9], [3, 7]], ["4", "7"]),
        (np.zeros((2, 1)), np.zeros(2), ["array (2, 1)", "array (2,)"]),
        ({"a": [1, 2], "b": "tea"}, {"b": "sea", "a": [1, 2]}, ["t", "s"]),
        ("one\ntwo\nthree\n", "one\ntwo \nthree\n", ["␣"]),
        ([np.ones((1, 1)), None], [np.ones((1, 1)), None], []),
        ([[1], [2, 3]], [[1], [2, 4]], ["3", "4"]),
        ("la " * 30 + "do", "la " * 30 + "re", ["do", "re"]),
        (43, None, ["43", "None"]),
        (np.array([np.inf, 1]), np.array([np.inf, np.nan]), ["1", "nan"]),
    ],
)
def test_only_what_differs_is_marked(expected, got, marks):
    text, found = marked(expected, got)
    assert "('" not in text
    assert found == marks and ("≠" in text) == bool(marks)


def test_values_are_whole_and_a_huge_one_still_shows_its_difference():
    text, _ = marked(np.arange(100, 190), np.arange(100, 190))
    assert all(text.count(str(number)) == 2 for number in range(100, 190))
    assert max(map(len, text.split("\n"))) <= 80
    got = np.zeros((3 * MOST_ROWS, 1))
    got[-9] = 5
    text, found = marked(np.zeros_like(got), got)
    assert found == ["0", "5"] and "lines that match" in text
    text, _ = marked(["la"] * 99, ["la"] * 98 + ["do"])
    assert "≠" in "".join(text.split("\n")[:10])


async def test_a_named_mistake_comes_first_with_its_verdict_on_a_small_screen(bundled):
    bundled.module_path("forward").write_text(mistaken("forward", "no-hidden-activation"))
    two_bugs = solution("activations").replace("np.maximum(z, 0.0)", "z * 3 + 1")
    two_bugs = two_bugs.replace("powers.sum(axis=0, keepdims=True)", "powers.sum()")
    bundled.module_path("activations").write_text(two_bugs, encoding="utf-8")
    async with studying(bundled, "forward", SMALL) as student:
        await student.sees("failure 1 of", "xpected")
        await student.press("enter")
        await student.sees("Expected", "│ Yours", " ≠ ")
        await student.press("l", "enter")
        await student.sees("first goes wrong at layer 1", "✗ yours", "Layer 1:")
        await student.search("activation functions")
        await student.sees("✗ softmax", "failure 1 of")
        await student.press("right")
        await student.sees("✗ relu", "failure 2 of")


async def test_the_selected_failure_has_its_own_prints_prompt_and_trace(workspace):
    workspace.module_path("double").write_text(LOOPING)
    async with studying(workspace, "double", LARGE) as student:
        await student.sees("This call printed", "n is 3")
        assert "n is 0" not in student.screen
        await student.click_on("zero")
        await student.sees("failure 2 of 2", "n is 0")
        await student.press("i", "enter")
        await student.sees(">>> double(n)", "n is 0")
        await student.press("escape", "left", "t")
        await student.sees("step 1 of", "● n")
        await student.press("right", "right")
        await student.sees("After line 7", "● total  int  1", "  n      int  3")
        await student.press("right", "right")
        await student.sees("double.py · add", "● a")
        await student.press("left", "n")
        await student.sees("After line 9", "● total  int  4")
        await student.press("end")
        await student.sees("returns 7", "▶ 10")


async def test_the_prompt_keeps_names_and_history_and_survives_an_endless_loop(workspace):
    workspace.module_path("double").write_text(WRONG)
    async with studying(workspace, "double", SMALL) as student:
        await student.sees("failure 1 of 1")
        await student.press("i")
        await student.type("m = double(n) + 100\nfor k in (1, 2):\nprint(m * k)\n\nm / 0\n")
        await student.sees("109", "218", "ZeroDivisionError")
        await student.paste("def f():\n    return m + 1\n\nf() * 2\n")
        await student.sees("220")
        await student.type("while True: pass\n\n")
        await student.sees("ctrl+c stops")
        await student.press("ctrl+c", *"n * 111", "enter")
        await student.sees("Stopped.", "333")
        await student.press("escape", "i", "up", "0", "enter")
        await student.sees("3330")
        workspace.module_path("double").write_text("def double(n):\n    return 4242\n")
        await student.sees("starts afresh")
        await student.type("double(n)\n")
        await student.sees("4242")


async def test_an_endless_loop_is_stopped_at_the_prompt_and_can_be_traced(tmp_path, course):
    manifest = MANIFEST.replace("call_cpu_seconds = 900", "call_cpu_seconds = 0.3")
    write_files(course.root, {"exercises/course.toml": manifest})
    workspace = create_workspace(tmp_path / "quick", load_course(course.root))
    workspace.module_path("double").write_text(ENDLESS)
    async with studying(workspace, "double", SMALL) as student:
        await student.sees("failure 1 of")
        await student.press("t")
        await student.sees("step 1 of 500")
        await student.press("end")
        await student.sees("The trace ends here")
        await student.press("escape", "i", "enter", *"n + 40", "enter")
        await student.sees("are gone", "43")


async def test_an_ordinary_tests_objects_are_made_again_for_the_prompt_and_trace(workspace):
    files = {"solutions/double.py": JAR, "solutions/suites/test_double.py": JAR_TEST}
    write_files(workspace.course.root, files)
    workspace.module_path("double").write_text(JAR.replace("sum(", "max("))
    async with studying(find_workspace(workspace.root), "double", LARGE) as student:
        await student.sees("failure 1 of 1")
        await student.press("enter")
        await student.sees("Expected", "≠ 1107", ".add(5)")
        await student.press("i", "enter")
        await student.sees(">>> obj = Jar(100)", ">>> obj.add(7)", "1107")
        await student.press("escape", "t")
        await student.sees("self.sweets", "107", "goes back through the calls before")
        await student.press("home")
        await student.sees("double.py · small", "step 1 of")
        await student.press("right", "right")
        await student.sees("double.py · __init__", "● self.sweets  int  3")


async def test_marks_show_while_a_slow_search_for_the_mistake_goes_on(workspace):
    slow = '{ "return 2 * n" = "import time; time.sleep(600)" }'
    mistakes = f'[[mistake]]\nid = "slow"\nsays = "Slow."\nreplace = {slow}\n'
    write_files(workspace.course.root, {"solutions/mistakes/double.toml": mistakes})
    workspace.module_path("double").write_text(WRONG)
    async with studying(workspace, "double", SMALL) as student:
        await student.sees("1 of 2 checks pass", "looking for the cause", "2/11 points")
        await student.press("i", "enter", *"n * 111", "enter")
        await student.sees("333")


async def test_a_change_in_the_unshown_middle_of_a_value_is_marked(workspace):
    source = "def double(n):\n    long = [0] * 99\n    long[50] = 1\n    pass\n"
    workspace.module_path("double").write_text(source)
    async with studying(workspace, "double", SMALL) as student:
        await student.sees("failure 1 of")
        await student.press("t")
        await student.sees("step 1 of")
        await student.press("right", "right")
        await student.sees("After line 3", "● long  list of 99")
        await student.press("right")
        await student.sees("returns None", "  long  list of 99")
        assert "●" not in student.screen


async def test_a_failed_script_is_traced_and_rerun_on_its_checks_input(workspace):
    script = (
        "### BEGIN SOLUTION\nimport sys\nn = int(input())\n"
        "print(sys.argv[1], 2 * n)\n### END SOLUTION\n"
    )
    suite = r"def test_it(script): assert script('twice', stdin='21').stdout == 'twice 42\n'"
    files = {"solutions/double.py": script, "solutions/suites/test_double.py": suite}
    write_files(workspace.course.root, files)
    workspace.module_path("double").write_text(script.replace("2 *", "3 *"))
    async with studying(find_workspace(workspace.root), "double", SMALL) as student:
        await student.sees("failure 1 of")
        await student.press("enter")
        await student.sees("twice 42", "≠ twice 63")
        await student.press("t")
        await student.sees("step 1 of", "After line 2")
        await student.press("end")
        await student.sees("n  int  21")
        await student.press("escape", "f5")
        await student.sees("python double.py twice", "input: 21", "twice 63")


async def test_a_kit_traces_and_tries_its_visible_example(kit):
    kit.module_path("double").write_text(LOOPING)
    async with studying(kit, "double", SMALL) as student:
        await student.sees("failure 1 of 1")
        await student.press("enter")
        await student.sees("Expected", " ≠ 9")
        await student.press("t")
        await student.sees("step 1 of")
        await student.press("end")
        await student.sees("returns 9")
        await student.press("escape", "i", "enter")
        await student.sees(">>> double(4)", "n is 4")


async def test_a_file_runs_as_a_script_with_unsaved_text_and_typed_input(workspace):
    main = 'if __name__ == "__main__":\n    print("twice:", double(int(input("Number? "))))\n'
    async with studying(workspace, "double", SMALL) as student:
        await student.press("e")
        await student.paste("return 2 * n\n" + main)
        await student.press("f5")
        await student.sees("Number?", "waiting for a line")
        await student.type("21\n")
        await student.sees("twice: 42", "exit code 0")
        await student.press("f5", "x", "enter")
        await student.sees("ValueError", "line 5")
        workspace.module_path("double").write_text("print(('a ' * 37 + 'bc\\n') * 30)")
        await student.until(lambda: "exit code 0" in student.screen.split("\n")[-5])
        assert "input:" in student.screen.split("\n")[-4]


def test_grader_try_has_the_failing_call_and_a_debugger(workspace):
    workspace.module_path("double").write_text(
        "import sys\ndef double(n):\n    m = n * 111\n    breakpoint()\n    return m\n"
        "if __name__ == '__main__':\n    print(sys.argv[1:], input())\n"
    )
    done = grader("try", "double", cwd=workspace.root, input="double(n)\np m + 1\nc\n")
    assert done.returncode == 0 and "To make that call:  double(n)" in done.stdout
    assert "expected 6, got 333" in done.stdout
    assert "(Pdb) 334" in done.stdout and "(Pdb) 333" in done.stdout
    done = grader("try", "double", "--script", "--", "-v", cwd=workspace.root, input="hi\n")
    assert (done.returncode, done.stdout) == (0, "['-v'] hi\n")
    assert "has double, triple" in grader("try", "numbers", cwd=workspace.root).stderr
