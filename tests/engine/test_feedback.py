import pytest

from grader.marking.trials import may_keep_state
from support import COURSE, mistaken, solution

USES_ACTIVATIONS = """
import activations

def forward(X, weights, biases, activation="relu", output_activation=None):
    names = [activation] * (len(weights) - 1) + [output_activation or activation]
    a = [X]
    for name, W, b in zip(names, weights, biases):
        a.append(getattr(activations, name, lambda z: z)(W @ a[-1] + b))
    return a
"""


def first_failure(item):
    return next(check for check in item.checks if not check.passed)


def test_a_failure_names_the_mistake_then_the_call_then_the_difference(mark):
    item = mark(forward=mistaken("forward", "no-hidden-activation"))
    check = first_failure(item)
    mistake, call, *inputs, difference = check.message.split("\n")
    assert check.title == "negative pre-activations"
    assert mistake == check.mistake
    assert mistake == "The hidden layer's z is passed on unchanged: apply its activation."
    assert call == 'forward(X, weights, biases, "relu", "sigmoid")   2 → 3 → 1, one example'
    assert inputs[0].startswith("  X = [[")
    assert difference.startswith("a⁽¹⁾ differs in 1 of 3 entries, first at [1, 0]:  expected 0.0")
    assert 0 < item.score < 10


def test_a_mistake_is_named_by_what_the_code_does_not_by_its_text(mark):
    source = (
        "import numpy as np\nhe_init = lambda i, o: np.random.uniform(-1, 1, (o, i)) * (3 / i)**.5"
    )
    assert "which is Xavier's" in first_failure(mark(he=source)).mistake


def test_two_mistakes_are_both_named(mark):
    source = mistaken("activations", "softmax-whole").replace("np.maximum(z, 0.0)", "abs(z)")
    told = " ".join(check.mistake or "" for check in mark(activations=source).checks)
    assert "relu flips negative entries" in told
    assert "sum of the whole matrix" in told


def test_an_unknown_mistake_is_not_given_a_name(mark):
    item = mark(layer="def pre_activation(W, a, b): return (W + 0.3) @ (a + 0.7) + 1.5 * b")
    assert {check.mistake for check in item.checks} == {None}


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("return (W @ a + b).round(3)", "rounded"),
        ("return (W @ a + b).squeeze()", ".squeeze()` is needed"),
        ("return (W @ a + b) * np.nan", "nan or inf"),
        ("z = W @ a + b; a *= 2; return z", "changes its argument a"),
        ("return np.max(0, W @ a + b)", "use np.maximum"),
        ("return np.random.randn(b.shape)", "takes no brackets"),
        ("return math.fsum(b)", "add `import math`"),
        ("raise NotImplementedError\n    return W @ a + b", "Line 3 still has the stub's `raise"),
        ("z = W @ a + b\n\n    raise NotImplementedError", "Line 5 still has the stub's `raise"),
    ],
)
def test_general_mistakes_are_named_without_a_known_one(mark, body, told):
    item = mark(layer=f"import numpy as np\ndef pre_activation(W, a, b):\n    {body}")
    assert told in first_failure(item).mistake


def test_changing_an_argument_costs_one_check(mark):
    assert mark(layer="def pre_activation(W, a, b): z = W @ a + b; a *= 2; return z").score == 9


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_a_variance_that_is_ten_percent_off_fails_on_every_seed(mark, factor):
    source = solution("he").replace("np.sqrt(2 / n_in)", f"np.sqrt({factor} * 2 / n_in)")
    assert {mark(he=source, seed=seed).score for seed in range(4)} == {3}


def test_xavier_must_keep_to_one_formula(mark):
    either = "np.sqrt(1 / n_in if n_in > n_out else 2 / (n_in + n_out))"
    item = mark(xavier=solution("xavier").replace("np.sqrt(1 / n_in)", either))
    assert "keep to one" in first_failure(item).mistake


@pytest.mark.parametrize(
    "broken", [mistaken("activations", "softmax-rows"), COURSE.stub("activations"), "def relu(:"]
)
def test_a_fault_in_an_imported_module_names_that_module(mark, broken):
    item = mark(forward=USES_ACTIVATIONS, activations=broken)
    assert item.status == "failed"
    assert "exercises/activations.py" in " ".join([first_failure(item).mistake or "", *item.notes])


def test_an_imported_module_is_not_blamed_for_a_fault_that_is_not_its_own(mark):
    overflows = mistaken("activations", "softmax-unshifted")
    item = mark(forward=USES_ACTIVATIONS.replace(" + b)", ")"), activations=overflows)
    assert first_failure(item).mistake == "The bias is never added: z = W a + b."


def test_the_same_seed_gives_the_same_result_and_another_seed_other_inputs(mark):
    source = mistaken("he", "xavier") + "print(he_init(2, 1), {'a', 'b', 'c'})"
    assert mark(he=source, seed=5) == mark(he=source, seed=5)
    wrong = mistaken("forward", "no-hidden-activation")
    assert first_failure(mark(forward=wrong, seed=5)) != first_failure(mark(forward=wrong, seed=6))


@pytest.mark.parametrize("exercise", ["forward", "xavier"])
def test_feedback_does_not_depend_on_who_was_marked_before(marker, mark, exercise):
    sources = [COURSE.mistaken_source(exercise, known) for known in COURSE.mistakes(exercise)]
    sources = sources[:: len(sources) // 5]
    told = []
    for order in (sources, sources[::-1]):
        marker.trials.close()  # forgets which checks the known mistakes have been through
        told.append({source: mark(**{exercise: source}).checks for source in order})
    assert told[0] == told[1]


def test_a_result_that_is_wrong_only_after_other_calls_says_so(mark):
    source = solution("parameters").replace("total = 0", "global total") + "total = 0\n"
    assert "kept from earlier calls" in first_failure(mark(parameters=source)).mistake


@pytest.mark.parametrize(
    ("source", "keeps"),
    [
        ("RATE = -0.5 * 2\nNAMES = ('a', 'b')", False),
        ("SEEN = []", True),
        ("PAIR = (1, [])", True),
        ("n = 0\ndef f():\n    global n", True),
        ("class Jar:\n    made = 0", True),
        ("def f():\n    f.calls = 1", True),
    ],
)
def test_a_constant_is_not_looked_into_as_state(source, keeps):
    assert may_keep_state(source) == keeps
