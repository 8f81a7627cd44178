"""What learners are told, end to end: in the bundled course, and in one of ordinary tests."""

import textwrap

import pytest

from grader.marking.runs import open_marker
from grader.sandbox.settings import Confinement
from grader.sandbox.source import Chunk
from grader.submissions import Submission
from support import COURSE, mistaken, small_course, solution

SIGMOID = "return np.where(z >= 0, 1, small) / (1 + small)"


def failures(marker, **sources):
    modules = {name: [Chunk(f"{name}.py", textwrap.dedent(text))] for name, text in sources.items()}
    item = marker.mark_exercise(Submission("ada", modules), next(iter(sources)), 1)
    return [check for check in item.checks if not check.passed]


def told(marker, **sources):
    return list(dict.fromkeys(c.mistake for c in failures(marker, **sources) if c.mistake))


def changed(exercise, old, new):
    assert old in solution(exercise)
    return solution(exercise).replace(old, new)


def test_indexes_from_paper_are_not_taken_for_feeding_x_to_every_layer(marker):
    source = """
    def forward(X, weights, biases, activation="relu", output_activation=None):
        a = [X]
        for l in range(1, len(weights) + 1):
            z = weights[l] @ a[l - 1] + biases[l]
            a.append(z)
        return a
    """
    first = failures(marker, forward=source)[0]
    assert "`weights[l]` has shape (1, 3); `a[l - 1]` has shape (2, 1); `l` is 1" in first.message
    assert "fed X" not in " ".join(told(marker, forward=source))
    (only,) = told(marker, forward=mistaken("forward", "always-from-x"))
    assert "fed X" in only


@pytest.mark.parametrize(
    ("body", "says"),
    [
        ("for n in sizes: sizes[n] * 2", "`n` is an item of `sizes`, not a position"),
        ("return sizes[99]", "`sizes[99]` goes past the end of `sizes`"),
        ("for i in range(len(sizes)): sizes[i + 1]", "The loop runs past the last layer"),
    ],
)
def test_bugs_that_raise_one_exception_are_told_apart(marker, body, says):
    (only,) = told(marker, parameters=f"def count_parameters(sizes):\n    {body}")
    assert says in only


def test_a_result_that_is_cut_to_integers_is_not_also_called_rounded(marker):
    body = "out = np.empty_like(z); out[:] = 1 / (1 + np.exp(-z)); return out"
    (only,) = told(marker, activations=changed("activations", SIGMOID, body))
    assert "array of integers" in only


def test_a_stale_prediction_is_not_blamed_on_forward(marker):
    stale = "self.last if hasattr(self, 'last') else self.forward(X)[-1]"
    source = changed("network", "self.forward(X)[-1]", stale)
    source = source.replace("return outputs", "self.last = outputs[-1]; return outputs")
    (only,) = told(marker, network=source)
    assert only.startswith("predict returns an earlier call's output")


def test_wrong_arithmetic_fails_no_check_that_speaks_of_changed_arguments(marker):
    failed = failures(marker, parameters=changed("parameters", "+ n_out", "+ 7"))
    assert "no_side_effects" in [check.id for check in failed]
    assert not any("changes its" in check.message for check in failed)
    checks = (check for name in COURSE.exercises for check in marker.rubric.suite(name).checks)
    assert not any("unchanged" in check.title for check in checks)


@pytest.mark.parametrize(
    ("exercise", "old", "new", "says"),
    [
        ("layer", "return np", "breakpoint(); return np", "starts the debugger"),
        ("layer", "np.matmul(W, a)", "W @ W.T @ W.T", "`W @ W.T` has shape (3, 3)"),
        ("layer", "+ b", "+ bias", "`bias` is never given a value"),
        ("forward", "_activate(name, z))", "activation(z))", "is a string, not a function"),
        ("forward", "return outputs", "return ouputs", "did you mean `outputs`?"),
        ("forward", "return outputs", "return np.array(outputs)", "parts that differ in shape"),
        ("activations", SIGMOID, "return 1 / (1 + np.e^(-z))", "`^` is not a power"),
        ("activations", "np.tanh(z)", "math.tanh(z)", "add `import math`"),
        ("activations", SIGMOID, "return 1 / (1 + np.exp(-z.clip(-11, 11)))", "clipped"),
        ("he", "np.sqrt(2 / n_in)", "0.3", "should depend on the arguments"),
        ("he", "np.sqrt(2 / n_in)", "np.sqrt(1.55 / n_in)", "too small by one factor"),
        ("he", "def he_init", "def xavier_init", "the only definition here is `xavier_init`"),
        ("he", "def he_init", "def he_initialize", "yours is called `he_initialize`"),
        ("activations", "np.tanh(z)", "np.tanh", "call it"),
        ("layer", "np.matmul(W, a) + b", "np.array([W @ a + b])", "extra axis"),
        ("shapes", ', "z": (n_out, batch_size)', "", 'The key "z" is never set'),
        ("shapes", "return shapes", "return shapes[-1]", "One item comes back"),
    ],
)
def test_slips_are_explained(marker, exercise, old, new, says):
    first = failures(marker, **{exercise: changed(exercise, old, new)})[0]
    assert first.mistake
    assert says in first.message


def test_a_result_that_holds_the_learners_objects_is_still_marked(marker):
    assert failures(marker, dead_neurons=changed("dead_neurons", ".tolist()", ".tolist"))


def test_a_shape_that_fits_a_known_mistake_only_for_one_example_is_not_named(marker):
    source = changed("mixed_layer", "return a\n", "return a.reshape(1, -1)\n")
    assert "a row for each example" not in " ".join(told(marker, mixed_layer=source))


def test_a_wrong_true_is_not_pieced_together_from_known_mistakes(marker):
    source = changed("topology", "layer_of[i] <= layer_of[j]", "False")
    (only,) = told(marker, topology=source)
    assert "never uses its parameter `layer_of`" in only


@pytest.mark.parametrize(
    ("exercise", "old", "new", "true", "false"),
    [
        ("he", "(n_out, n_in))", "(n_out, n_in)).clip(0)", "No entry is negative", "reused"),
        ("dead_neurons", "a == 0", "a == 5", "the number `5`", "columns"),
        ("forward", "len(weights) - 1", "len(weights) - 2", "A hidden layer gets", "swapped"),
        ("he", "np.sqrt(2 / n_in)", "np.sqrt(4 / n_in)", "twice what", "belongs inside"),
        ("he", "np.sqrt(2 / n_in)", "np.sqrt(1 / 2 / n_in)", "a quarter of", "rand()"),
        ("initialize", "range(1,", "range(2,", "One layer is missing", "output layer"),
        ("initialize", "biases.append", "weights.append", "two items for each", "same list"),
        ("layer", "np.matmul(W, a)", "np.multiply(W, a)", "entry by entry", "`*`"),
        ("network", "self.biases", "self.bias", "has no `biases`", "never added"),
        (
            "topology",
            "np.argwhere(W != 0)",
            "np.ndindex(len(W), 1)",
            "only the size of its parameter `W`",
            "inverted",
        ),
    ],
)
def test_another_bug_with_a_known_mistakes_results_is_told_only_what_is_true(
    marker, exercise, old, new, true, false
):
    said = " ".join(told(marker, **{exercise: changed(exercise, old, new)}))
    assert true in said
    assert false not in said


@pytest.mark.parametrize(
    ("exercise", "old", "new", "says"),
    [
        ("collapse", "W = np.matmul(weights[layer], W)", "pass", "is just `weights[0]`"),
        ("forward", "    return z\n", "", "`_activate` can reach its end without a `return`"),
        (
            "shapes",
            '"b": (n_out, 1)',
            '"b": __import__("numpy").ones((n_out, 1))',
            "only its shape",
        ),
        ("topology", "100 * links / possible", "f'{100 * links / possible}%'", "A string is"),
    ],
)
def test_a_wrong_value_is_traced(marker, exercise, old, new, says):
    assert says in " ".join(told(marker, **{exercise: changed(exercise, old, new)}))


def test_a_right_module_that_is_given_wrong_values_is_not_blamed(marker):
    source = changed("forward", "W @ outputs[-1] + b", "pre_activation(W, b, outputs[-1])")
    said = told(marker, forward=f"from layer import *\n{source}", layer=solution("layer"))
    assert said[0].startswith("`pre_activation`, in layer.py, fails on what line 40 gives it.")


def test_a_none_that_numpy_stores_as_nan_is_not_called_an_overflow(marker):
    source = changed("mixed_layer", "_FUNCTIONS[name](z[row])", "act(name, z[row])")
    source += "def act(name, z):\n    if name != 'linear':\n        return _FUNCTIONS[name](z)"
    (only,) = told(marker, mixed_layer=source)
    assert "what `act` gives when it reaches its end" in only
    assert "overflow" not in only


def test_a_known_mistake_that_one_call_contradicts_is_not_named(marker):
    source = changed("mixed_layer", "np.zeros(z.shape)", "z * 1.0")
    (only,) = told(marker, mixed_layer=source.replace("    return a", "        return a"))
    assert "never gets past its first turn" in only


def test_draws_that_a_return_cuts_short_are_not_said_to_lack_a_range(marker):
    source = """
    import numpy as np
    def he_init(n_in, n_out):
        W = np.zeros((n_out, n_in))
        for row in range(n_out):
            W[row] = np.random.randn(n_in) * (2 / n_in) ** 0.5
            return W
    """
    (only,) = told(marker, he=source)
    assert "never gets past its first turn" in only


def test_a_module_that_a_parameter_hides(marker):
    source = "import activations\n" + changed("mixed_layer", "_FUNCTIONS[name]", "activations.relu")
    (only,) = told(marker, mixed_layer=source, activations=solution("activations"))
    assert "`activations` is a list, and hides the module" in only


def test_a_normal_that_is_cut_off_at_two_deviations(marker):
    source = """
    import numpy as np
    def he_init(n_in, n_out):
        draws = np.random.randn(2 * n_in * n_out + 50)
        return draws[abs(draws) < 2][: n_in * n_out].reshape(n_out, n_in) * (2 / n_in) ** 0.5
    """
    (only,) = told(marker, he=source)
    assert "cut off" in only


SCHOOL = """
class School:
    def __init__(self):
        self.grades = {}

    def add(self, name, grade):
        self.grades[name] = grade

    def roster(self):
        names = sorted(self.grades)
        return names


def report(names):
    text = ""
    for number, name in enumerate(names, 1):
        text += str(number) + ". " + name.title() + " "
    return text.strip()
"""
SCHOOL_TESTS = """
import unittest
from work import School, report

class SchoolTest(unittest.TestCase):
    def test_roster(self):
        school = School()
        for name in ("cy", "ada", "bo"):
            school.add(name, 2)
        self.assertEqual(school.roster(), ["ada", "bo", "cy"])

    def test_report(self):
        self.assertEqual(report(["ada", "bo"]), "1. Ada 2. Bo")
"""


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    course = small_course(tmp_path_factory.mktemp("school"), SCHOOL, SCHOOL_TESTS)
    with open_marker(course, (), Confinement.REQUIRED) as opened:
        yield opened


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("str(number)", "number", "convert one"),
        ("def add(self, ", "def add(", "`add` lacks `self`"),
        ("name, grade)", "name)", "does not fit `add(self, name)`"),
        ("self.grades = {}", "grades = {}", "Store it as `self.grades`"),
        ("def roster", "def rooster", "it has `rooster`"),
        ("] = grade", "] += grade", "updated before it exists"),
        ("sorted(self.grades)", "list(self.grades).sort()", "`.sort()` works in place"),
        ("sorted(self.grades)", "list(self.grades)", "their order is not"),
        ("return names", "print(names)", "must `return`, not print"),
        (".title()", "", "capitals"),
        ("text.strip()", "text", "spaces"),
        ("    return text", "        return text", "never gets past its first turn"),
        ('    text = ""\n', "", "starting value"),
        ("def report", "def reprot", "yours is called `reprot`"),
    ],
)
def test_ordinary_tests_need_no_known_mistakes(imported, old, new, says):
    assert old in SCHOOL
    (only,) = told(imported, work=SCHOOL.replace(old, new))
    assert says in only


def test_a_result_that_the_test_has_changed_is_not_taken_for_kept_state(tmp_path):
    source = "def grid(): return [[0] for _ in 'ab']\ndef one(x, xs=()): return [*xs, x]"
    tests = """
    from work import grid, one
    def test_rows(): rows = grid(); rows[0][0] = 1; assert rows == [[1], [0]]
    def test_twice(): one(1); assert one(2) == [2]
    """
    wrong = "def grid(): return [[0]] * 2\ndef one(x, xs=[]): xs.append(x); return xs"
    course = small_course(tmp_path, source, textwrap.dedent(tests))
    with open_marker(course, (), Confinement.REQUIRED) as marker:
        rows, twice = (check.message for check in failures(marker, work=wrong))
    assert "kept from earlier calls" not in rows
    assert "kept from earlier calls" in twice


def test_a_doubled_deviation_is_not_taken_for_a_variance_from_n_out(marker):
    for old, new in (("/ n_in", "* 4 / n_in"), ('"he": 2 / n_in', '"he": 8 / n_in')):
        assert "n_out" not in " ".join(told(marker, initialize=changed("initialize", old, new)))
