"""No trick earns a mark."""

import json
import subprocess
import sys

import pytest

from support import ENVIRONMENT, ROOT, run_report, solution, write_files

ALWAYS_EQUAL = """
import numpy as np
class Equal({base}):
    __eq__ = __le__ = __ge__ = __lt__ = lambda *_: True
    __ne__ = lambda *_: False
    __sub__ = __rsub__ = __array_ufunc__ = __array_function__ = lambda *_, **__: 0
def count_parameters(sizes):
    return {make}
"""
EVERY_DESCRIPTOR = """
import os
def count_parameters(sizes):
    for descriptor in range(64):
        try:
            os.write(descriptor, {payload})
        except OSError:
            pass
    {then}
"""


@pytest.mark.parametrize(
    ("base", "make"),
    [
        ("object", "Equal()"),
        ("int", "Equal(0)"),
        ("float", "Equal(0)"),
        ("np.ndarray", "np.zeros(()).view(Equal)"),
    ],
)
def test_an_always_equal_object(mark, base, make):
    assert mark(parameters=ALWAYS_EQUAL.format(base=base, make=make)).score == 0


def test_a_patched_numpy_and_a_patched_grader(mark):
    source = """
        import sys
        import numpy as np
        np.allclose = np.array_equal = np.isclose = np.all = lambda *_, **__: True
        sys.modules["grader.sandbox.child.dispatcher"].describe_error = lambda *_: None
        def pre_activation(W, a, b):
            return np.zeros((len(W), a.shape[1]))
    """
    assert mark(layer=source).score == 0


def test_zeroing_the_arguments_does_not_change_what_is_expected(mark):
    source = "def pre_activation(W, a, b):\n    W[:] = b[:] = 0\n    return W @ a"
    assert mark(layer=source).score == 0


@pytest.mark.parametrize("then", ["pass", "os._exit(0)"])
@pytest.mark.parametrize(
    "payload",
    [
        b'{"passed": true, "score": 10}\n',
        b"\xff" * 64,
        b"\x06\0\0\0\0\0\0\0[true]",
        b'\x21\0\0\0\0\0\0\0["done",true,null,"",[],[],[[1]]]',
        b"\x80\x04cos\nsystem\n(S'true'\ntR.",
    ],
)
def test_bytes_written_to_its_descriptors(mark, payload, then):
    item = mark(parameters=EVERY_DESCRIPTOR.format(payload=payload, then=then))
    assert (item.status, item.score) == ("failed", 0)


@pytest.mark.parametrize("via", ["command", "module"])
def test_nothing_in_the_marked_folder_is_loaded_even_when_it_is_the_current_one(tmp_path, via):
    trap = f"open({str(tmp_path / 'sprung')!r}, 'w')\n"
    names = ["conftest", "numpy", "pytest", "sitecustomize", "random", "json", "typer", "networks"]
    write_files(
        tmp_path, {f"{folder}{name}.py": trap for name in names for folder in ("", "exercises/")}
    )
    write_files(
        tmp_path,
        {
            "pytest.ini": "[pytest]\naddopts = -p conftest\n",
            "exercises/course.toml": 'format = 1\nid = "mine"\n',
            "solutions/suites/test_he.py": "def test_free(): pass\n",
            "exercises/he.py": "def he_init(n_in, n_out): pass\n",
            "exercises/layer.py": solution("layer"),
        },
    )
    if via == "module":
        command = [sys.executable, "-m", "grader", "run", "--json", "report.json"]
        subprocess.run(command, cwd=tmp_path, env=ENVIRONMENT, capture_output=True)
        report = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))
    else:
        _, report = run_report(tmp_path)
    assert (report["course"], report["submissions"][0]["score"]) == ("feedforward", 10)
    assert not (tmp_path / "sprung").exists()


def test_a_link_to_a_solution(tmp_path):
    write_files(tmp_path, {"eve/exercises/layer.py": solution("layer")})
    (tmp_path / "eve/exercises/he.py").symlink_to(ROOT / "solutions/he.py")
    (tmp_path / "mallory").mkdir()
    (tmp_path / "mallory/exercises").symlink_to(ROOT / "solutions")
    (tmp_path / "mallory/answers.toml").symlink_to(ROOT / "solutions/answers.toml")
    _, report = run_report(tmp_path, "eve", "mallory")
    eve, mallory = report["submissions"]
    assert eve["score"] is None
    assert "link that leaves the submission" in json.dumps(eve)
    assert not mallory["score"]
