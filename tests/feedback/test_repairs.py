"""An answer that no known mistake fits is told where a small change would mend it."""

import ast

import pytest

from grader.marking.advice.repairs.edits import edits_of
from grader.marking.advice.repairs.switches import edited, switched
from grader.marking.runs import open_marker
from grader.sandbox.settings import Confinement
from grader.sandbox.source import Chunk
from grader.submissions import Submission
from support import small_course, solution

MENDS = "makes this check pass"


@pytest.fixture
def mark(marker):
    def one(**sources):
        modules = {name: [Chunk(f"{name}.py", text)] for name, text in sources.items()}
        return marker.mark_exercise(Submission("ada", modules), *sources, 1)

    return one


def told(mark, exercise, *changes):
    source = solution(exercise)
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    failed = (check for check in mark(**{exercise: source}).checks if not check.passed)
    return list(dict.fromkeys(check.mistake for check in failed if check.mistake))


@pytest.mark.parametrize(
    ("exercise", "old", "new", "says"),
    [
        ("activations", "/ (1 + small)", "* (1 + small)", "line 22, check the operator in"),
        ("collapse", "+ biases[layer]", "+ biases[0]", "line 17, check"),
        (
            "he",
            "np.sqrt(2 / n_in)",
            "np.square(2 / n_in)",
            "whether `square` is the right function",
        ),
        ("topology", "W != 0", "W == 0", "the operator in `W == 0`"),
        ("network", "forward(X)[-1]", "forward(X)[-2]", "the number `2` in `self.forward(X)[-2]`"),
    ],
)
def test_the_place_is_named(mark, exercise, old, new, says):
    (only,) = told(mark, exercise, old, new)
    assert says in only
    assert MENDS in only
    assert old not in only


@pytest.mark.parametrize("has_mistakes", [True, False])
def test_only_an_exercise_with_known_mistakes_pays_for_the_search(tmp_path, has_mistakes):
    known = '[[mistake]]\nid = "none"\nsays = "None."\nreplace."x * 3" = "None"'
    files = {"solutions/mistakes/work.toml": known} if has_mistakes else {}
    suite = "from work import f\ndef test_it(): assert (f(5), f(7)) == (15, 21)"
    course = small_course(tmp_path, "def f(x):\n    return x * 3\n", suite, files)
    wrong = Submission("ada", course.modules_with("work", "def f(x):\n    return x + 3\n"))
    with open_marker(course, (), Confinement.REQUIRED) as marker:
        (check,) = marker.mark_exercise(wrong, "work", 1).checks
    assert (MENDS in check.message) == has_mistakes


def test_two_slips_in_one_function(mark):
    (only,) = told(mark, "shapes", "range(1,", "range(2,", "(n_out, 1)", "(n_out, 2)")
    assert "line 13, check the number `2` in `range(2, len(layer_sizes))`" in only
    assert "line 15, check the number `2` in `(n_out, 2)`: two small changes" in only


def test_one_slip_is_not_made_up_for_by_two_edits_elsewhere(mark):
    source = """
def count_parameters(sizes):
    total = 0
    for before, here in zip(sizes[:-1], sizes[1:]):
        total = total + before + 1 * here
    return total
"""
    says = mark(parameters=source).checks[0].mistake
    assert says.startswith("In line 5, check what belongs inside which brackets")


def test_a_break_is_not_got_round_by_looping_backwards(mark):
    source = """
def count_parameters(sizes):
    total = 0
    for i, size in enumerate(sizes):
        if i == 0:
            break
        total += size * (sizes[i - 1] + 1)
    return total
"""
    says = mark(parameters=source).checks[0].mistake
    assert says.startswith("In line 6, check whether you mean `break`")


def test_an_edit_that_mends_only_some_calls_is_not_offered(mark):
    source = "def count_parameters(sizes): return 44 if sizes else 0"  # one check wants 43
    assert not any(check.mistake for check in mark(parameters=source).checks)


def test_edits_that_never_end_do_not_stop_the_search(mark):
    source = """
def count_parameters(sizes):
    total, i = 0, 1
    while i != len(sizes):
        total += sizes[i] * (sizes[i - 1] + 3)
        i += 1
    return total
"""
    assert "the number `3`" in mark(parameters=source).checks[0].mistake


def test_the_search_prints_nothing_for_the_learner(mark):
    source = "def count_parameters(s): print('once'); return sum(s) + 1.5"
    item = mark(parameters=source)
    assert item.output == "once\n" * len(item.checks)


AWKWARD = """
def f(a, *rest, key=-1, **more):
    global seen
    total: int = 0
    for i, (x, y) in enumerate(zip(a[1:], a[:, 0], *rest)):
        if x is None or not y:
            continue
        while len(a) > 2 ** -i:
            del a[0]
            break
        else:
            a[i, 1:], total = [*rest, f"{x!r:>{n}}"], {**more, 1: lambda v=i: v @ x}
        match x:
            case [1, z] if z < 3:
                yield z
    try:
        with open(key) as file:
            return [c.lower() for line in file if line for c in line][::2]
    except (OSError, KeyError) as error:
        raise ValueError("no") from error
"""


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_every_edit_is_python():
    tree = ast.parse(AWKWARD)
    edits = edits_of(tree.body, tree)
    compile(switched(tree.body, edits)[0], "", "exec")
    for edit in edits[::25]:
        compile(edited(tree, [edit]), "", "exec")
    assert ast.dump(tree) == ast.dump(ast.parse(edited(tree, [])))
