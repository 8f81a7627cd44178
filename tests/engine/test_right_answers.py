"""Any code that meets the contract gets full marks."""

import pytest

from grader.submissions import Submission
from support import COURSE, solution


@pytest.mark.parametrize("exercise", COURSE.exercises)
def test_the_solution_passes_and_the_stub_is_not_started(mark, marker, exercise):
    assert mark(**{exercise: solution(exercise)}).score == 10
    stub = mark(**{exercise: COURSE.stub_path(exercise).read_text(encoding="utf-8")})
    assert (stub.status, stub.score) == ("not_started", 0)
    assert marker.mark_exercise(Submission("ada"), exercise, 1).status == "not_started"


@pytest.mark.parametrize("exercise", COURSE.exercises)
def test_single_precision_and_nested_lists_pass(mark, exercise):
    wrapper = """
import numpy as np

def _down(value):
    if isinstance(value, np.ndarray) and value.dtype == float:
        return value.astype(np.float32)
    return [_down(item) for item in value] if isinstance(value, list) else value

def _out(value):
    if isinstance(value, np.ndarray):
        return _down(value).tolist()
    if isinstance(value, list | tuple):
        return tuple(map(_out, value))
    return float(value) if type(value) is int else value

def _wrap(function):
    return lambda *args, **kwargs: _out(function(*map(_down, args), **kwargs))
"""
    names = COURSE.names[exercise]
    if exercise == "network":
        names = ["FeedforwardNetwork.forward"]
    wrapped = "".join(f"{name} = _wrap({name})\n" for name in names)
    assert mark(**{exercise: solution(exercise) + wrapper + wrapped}).score == 10


@pytest.mark.parametrize(
    "body",
    [
        "return np.matrix(W) * np.matrix(a) + b",
        "return (W @ a + b).astype(object)",
        "return list(W @ a + b)",
        "return np.asfortranarray(W @ a + b).astype('>f8')",
        "return (W @ a + b).astype(np.longdouble)",
        "import warnings; warnings.warn('careful'); return W @ a + b",
        "import sys; sys.stdout.close(); return W @ a + b",
        "import bz2, decimal, hashlib, sqlite3, statistics, zlib; return W @ a + b",
        "import numpy.ma, numpy.fft, numpy.polynomial, numpy.testing; return W @ a + b",
        "from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "    return Pool(2).submit(lambda: W @ a + b).result()",
    ],
)
def test_unusual_but_right_code_passes(mark, body):
    item = mark(layer=f"import numpy as np\ndef pre_activation(W, a, b):\n    {body}\n")
    assert item.score == 10, item.checks


@pytest.mark.parametrize(
    "source",
    [
        "import random\nrandom.seed(0)\ndraw = random.gauss",
        "import random\ndraw = random.SystemRandom().gauss",
        "import numpy as np\nnp.random.seed(42)\ndraw = np.random.normal",
    ],
)
def test_any_random_source_passes(mark, source):
    he = "def he_init(n, m): return [[draw(0, (2 / n) ** 0.5) for _ in range(n)] for _ in range(m)]"
    assert mark(he=f"{source}\n{he}").score == 10


@pytest.mark.parametrize(
    "statement",
    [
        "from layer import pre_activation as z",
        "from .layer import pre_activation as z",
        "from exercises.layer import pre_activation as z",
        "from . import layer; z = layer.pre_activation",
        "from exercises import layer; z = layer.pre_activation",
        "import exercises.layer; z = exercises.layer.pre_activation",
        "import exercises.layer as other; z = other.pre_activation",
        "import importlib; z = importlib.import_module('layer').pre_activation",
    ],
)
def test_a_module_may_use_the_learners_others(mark, statement):
    source = (
        statement + "\n" + solution("mixed_layer").replace("z = W @ x + b", "z = affine(W, x, b)")
    )
    source += "\naffine = z\n"
    assert mark(mixed_layer=source, layer=solution("layer")).score == 10
