import dataclasses
import json
import re
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

import grader
from classes.forked import run_report
from classes.samples import KEY, RIGHT, WITH_QUIZ, WRONG
from support import ENVIRONMENT, ROOT, copy_course, write_files

CLASS = {"ada/parameters.py": RIGHT, "ada/answers.toml": KEY, "bo.py": WRONG, "cy.zip": "damaged"}


def python(code, folder):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        cwd=folder,
        env={name: value for name, value in ENVIRONMENT.items() if "THREADS" not in name},
        capture_output=True,
        encoding="utf-8",
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def in_the_docs(language):
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def test_the_example_in_the_docs_prints_what_they_say(tmp_path):
    assert python(in_the_docs("python"), tmp_path) == in_the_docs("text")


def test_the_report_is_the_one_that_the_command_writes(tmp_path):
    paths = [str(write_files(tmp_path, CLASS) / "cy.zip"), tmp_path / "ada", tmp_path / "bo.py"]
    report = grader.mark(paths, str(ROOT), ["parameters", "feedforward"], 7, 2)
    assert [(each.id, each.score) for each in report.submissions] == [
        ("cy", None),
        ("ada", 22),
        ("bo", 0),
    ]
    written = run_report(tmp_path, *paths, *WITH_QUIZ, "--seed", 7)[1]
    assert json.loads(json.dumps(dataclasses.asdict(report))) == written


def test_importing_the_package_loads_nothing_else(tmp_path):
    code = """
        import sys
        before = set(sys.modules)
        import grader
        print(sorted(name for name in set(sys.modules) - before if name != "grader.version"))
        print(all(getattr(grader, name).__name__ == name for name in grader.__all__))
    """
    assert python(code, tmp_path) == "['grader']\nTrue\n"


def test_the_callers_process_is_left_as_it_was_and_changes_no_mark(tmp_path):
    code = """
        import gc, logging, os, random, signal, sys, threading, warnings
        import numpy as np, psutil, grader
        np.seterr(all="raise")
        np.set_printoptions(precision=1)
        random.seed(1)
        np.random.seed(1)

        def state():
            me = psutil.Process()
            return [
                dict(os.environ), os.getcwd(), sorted(os.listdir()), list(sys.path), sys.stdout,
                list(sys.meta_path), sys.excepthook, sys.dont_write_bytecode, gc.get_threshold(),
                [signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)],
                list(warnings.filters), list(logging.root.handlers), threading.active_count(),
                random.getstate(), np.random.get_state()[1].tolist(), np.geterr(),
                np.get_printoptions(), me.children(), me.cpu_affinity(), me.num_fds(),
                [name for name in sys.modules if name.startswith("test_") or name == "conftest"],
            ]

        before = state()
        for paths in (["ada"], ["ada", "bo.py"]):
            print(grader.mark(paths, only=["parameters", "activations"]).submissions[0].score)
        print([(old, new) for old, new in zip(before, state()) if old != new])
    """
    right = {"ada/activations.py": grader.load_course().solution("activations")}
    assert python(code, write_files(tmp_path, CLASS | right)) == "20.0\n20.0\n[]\n"


def test_a_caller_who_imports_numpy_later_does_not_get_our_seed(tmp_path):
    code = """
        import grader
        grader.mark("bo.py", only="parameters", seed=1)
        import numpy
        print(numpy.random.rand())
    """
    assert python(code, write_files(tmp_path, CLASS)) != python(code, tmp_path)


def test_it_marks_in_the_worker_of_another_pool(tmp_path):
    code = """
        import multiprocessing, grader
        with multiprocessing.get_context("fork").Pool(1) as pool:
            report = pool.apply(grader.mark, [["ada", "bo.py"], None, "parameters"])
        print([each.score for each in report.submissions])
    """
    assert python(code, write_files(tmp_path, CLASS)) == "[10.0, 0.0]\n"


def test_threads_share_a_warm_marker_until_it_is_closed(tmp_path):
    paths = [write_files(tmp_path, CLASS) / "ada", tmp_path / "bo.py"] * 3
    with grader.WarmMarker(only="parameters") as marker, ThreadPoolExecutor(3) as threads:
        reports = list(threads.map(marker.mark, paths))
    assert [report.submissions[0].score for report in reports] == [10, 0] * 3
    assert len({report.seed for report in reports}) == 6
    with pytest.raises(grader.UsageError, match="closed"):
        marker.mark(paths[0])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"paths": "nowhere"}, "nowhere does not exist"),
        ({"course": "nowhere"}, "is not a course"),
        ({"only": "nothing"}, "has no nothing"),
        ({"jobs": 0}, "jobs must be"),
        ({"seed": "7"}, "seed must be"),
    ],
)
def test_a_wrong_argument_is_a_usage_error(tmp_path, arguments, cause):
    with pytest.raises(grader.UsageError, match=cause):
        grader.mark(**{"paths": tmp_path} | arguments)


def test_a_broken_course_is_a_course_error(tmp_path):
    write_files(copy_course(tmp_path), {"solutions/suites/test_he.py": "def ("})
    with pytest.raises(grader.CourseError, match=r"test_he\.py"):
        grader.mark(tmp_path / "solutions", tmp_path, "he")


@pytest.mark.slow
def test_a_users_type_checker_sees_the_types(tmp_path):
    api = pytest.importorskip("mypy.api")
    code = "import grader\nreveal_type(grader.mark('a').submissions[0].score)\ngrader.mark(1)\n"
    write_files(tmp_path, {"use.py": code, "mypy.ini": f"[mypy]\nmypy_path = {ROOT}\n"})
    options = ["--strict", "--follow-imports=silent", "--no-site-packages", "--cache-dir", tmp_path]
    said = api.run(
        list(map(str, [*options, "--config-file", *tmp_path.glob("*.ini"), tmp_path / "use.py"]))
    )[0]
    assert re.search(r'use.py:2: note: Revealed type is "(builtins.)?float \| None"', said)
    assert re.findall(r"use.py:(\d): error", said) == ["3"]
