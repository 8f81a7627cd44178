"""What people read: the autograded notebook, the feedback page and the class report."""

import html
import re

import pytest
from bs4 import BeautifulSoup
from distributed import LocalCluster

from bridge.classroom import nbgrader
from bridge.ordinary import DOUBLE, DOUBLING, ROOT, answer, code, essay, labelled
from grader.errors import UsageError
from grader.notebooks.command import enable_here
from grader.notebooks.nodes import markdown_cell


def feedback(room, student):
    generated = room.api().generate_feedback("ps", student)
    assert generated["success"], generated
    return (room.root / "feedback" / student / "ps" / "one.html").read_text()


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def test_once_enabled_nbgrader_marks_with_our_engine_and_hides_the_hidden_tests(classroom):
    hidden = "### BEGIN HIDDEN TESTS\nexpected = -617\n### END HIDDEN TESTS"
    cells = [*DOUBLING, essay("why"), labelled(code(hidden), "key", locked=True)]
    room = classroom({"one": cells}, config="c.ClearHiddenTests.enforce_metadata = False")
    spy = "def double(x):\n    print(In[-1], [In[-1]])\n    return abs(2 * x)"
    room.hand_in("ada", room.work(double=spy, root=ROOT, why="So."))
    receipt = room.root / "autograded" / "ada" / "ps" / ".grader-receipt"
    assert room.api().autograde("ps", "ada")["success"]
    assert "-617" in words(feedback(room, "ada")) and not receipt.exists()

    config = room.root / "nbgrader_config.py"
    config.write_bytes(own := b"# coding: latin-1\r\n# G\xf6del\r\n" + config.read_bytes().strip())
    enable_here("ps", unconfined=False)
    assert (enabled := config.read_bytes()).startswith(own + b"\n")
    enable_here("ps", unconfined=False)
    assert config.read_bytes() == enabled
    shown = words(feedback(room, "ada"))
    assert "617" not in shown  # even from nbgrader's own tracebacks
    assert "Roots (why) (not marked yet)0 / 2" in shown
    assert room.api().autograde("ps", "ada")["success"] and receipt.exists()
    with room.api().gradebook as book:
        book.find_grade("test_double", "one", "ps", "ada").manual_score = 0.5
        book.find_grade("why", "one", "ps", "ada").manual_score = 2
        book.find_comment("double", "one", "ps", "ada").manual_comment = "Mind the *sign*."
        book.db.commit()
    shown = words(feedback(room, "ada"))
    assert "617" not in shown
    assert "In a hidden test of double AssertionError: Negative numbers are numbers too." in shown
    assert (
        "Doubling (test_double) (set by your marker; the automatic mark was 0)"
        "Mind the sign. 0.5 / 2✓Roots (test_root)1 / 1✓Roots (why)2 / 2Total3.5 / 5"
    ) in shown

    (room.root / "grader.toml").unlink()
    assert room.api().autograde("ps", "ada")["success"] and not receipt.exists()


def test_a_students_markdown_and_outputs_show_but_run_no_script(classroom):
    room = classroom({"one": [essay("why"), answer("shown", "1")]})
    run = "<img src=x onerror=attack()><script>attack()</script>"
    displays = f"""
from IPython.display import *
display(HTML("<b>bold</b><img src=x onerror=attack()>"), Javascript("attack()"), Markdown({run!r}))
display(SVG("<svg onload='attack()'></svg>"), Latex({run!r}))
display({{"image/png": '" onerror="attack()', "text/plain": "picture"}}, raw=True)
"""
    work = room.work(why=f"**Since** $a<b$ [link](javascript:attack())\n\n{run}", shown=displays)
    work.add(markdown_cell("*Plain* $x^2$ [link](javascript:attack())"))
    work.add(markdown_cell("![lost](attachment:gone.png)"))
    work.add(markdown_cell(run) | {"cell_type": "raw"})
    room.hand_in("ada", work)
    room.autograde()
    stock = feedback(room, "ada")
    (room.root / "grader.toml").write_text("[assignments.ps]")
    with (room.root / "nbgrader_config.py").open("a") as config:
        config.write(
            "c.GenerateFeedback.exporter_class = 'grader.notebooks.hooks.FeedbackExporter'"
        )
    ours = feedback(room, "ada")
    for page in (stock, ours):
        for shown in ("<strong>Since</strong>", "$a&lt;b$", "<em>Plain</em> $x^2$", "<b>bold</b>"):
            assert shown in page
        assert not re.search(r"<[^<>]*attack[^<>]*>|<script[^>]*>[^<]*attack", page)
    notebooks = [str(BeautifulSoup(p, "html.parser").find(id="notebook")) for p in (stock, ours)]
    assert "Total" in ours and notebooks[0] == notebooks[1]


def test_a_class_gets_its_pages_from_workers_and_one_failure_costs_no_other(classroom, monkeypatch):
    monkeypatch.setattr("grader.notebooks.hooks.default_jobs", lambda memory: 2)
    room, students = classroom(), [f"s{number}" for number in range(10)]
    for student in students:
        room.hand_in(student, room.work(double=f"{DOUBLE}  # by {student}"))
    enable_here("ps", unconfined=False)
    room.autograde()
    damaged = room.root / "autograded" / "s4" / "ps" / "one.ipynb"
    damaged.unlink()
    damaged.write_text("{")
    said = nbgrader("generate_feedback", "ps", cwd=room.root, code=1)
    assert "error processing assignment 'ps' for student 's4'" in said
    pages = {
        path.parts[-3]: words(path.read_text()) for path in room.root.glob("feedback/*/*/*.html")
    }
    assert pages.keys() == set(students) - {"s4"}
    assert all(f"# by {name}" in page and "Total2 / 3" in page for name, page in pages.items())


def test_the_class_report_from_a_cluster(classroom):
    room = classroom(files={"data.txt": "shared"})
    reads = "assert open('data.txt').read() == 'shared'\n"
    room.hand_in("ada", room.work(double=reads + DOUBLE, root=ROOT))
    room.hand_in("bob", room.work(double=DOUBLE, root="root = lambda x: x / 0"))
    room.hand_in("cut", "{")
    with pytest.raises(UsageError, match="which the course uses"):
        room.autograde(report=room.root / "source" / "ps")
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        status, _ = room.autograde(cluster=cluster.scheduler_address, report=room.root / "report")
    assert (status, room.stored(lambda each: each.score)) == (1, {"ada": 3, "bob": 2, "cut": 0})
    shown = words((room.root / "report" / "index.html").read_text())
    assert "test_root: ZeroDivisionError: division by zero" in shown
    assert "one.ipynb is not valid JSON" in shown
