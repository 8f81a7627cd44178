"""Python's and NumPy's own errors, explained with no course and no known mistakes."""

import textwrap

import pytest

from grader.remote.errors import cleaned
from grader.sandbox import facts
from grader.sandbox.loader import Loader
from grader.sandbox.protocol import Facts, Raised
from grader.sandbox.source import Chunk
from grader.sandbox.tracebacks import describe_error

START = """\
import numpy as np
def f(items=[3, 1, 2], name="ada", n=3, ages={"Ada": 36}, A=np.ones((3, 2)), B=np.ones((2, 4))):
"""
BOX = "class Box:\n    "


def facts_of(body, above=""):
    text = f"{above}\n{START}{textwrap.indent(body, '    ')}\n"
    sources = {"work": [Chunk("work.py", text)]}
    loader = Loader(sources, (), "_facts")
    try:
        with pytest.raises(Exception) as caught:
            loader.load("work").f()
        return describe_error(caught.value, sources).facts
    finally:
        loader.close()


CAUSES = {
    "return itmes": "`itmes` is not defined: did you mean `items`?",
    "return [nam for _ in 'a']": "did you mean `name`?",
    "return lenn(items)": "did you mean `len`?",
    "return rng.normal()": "`rng` is never given a value",
    "return true": "is written `True`",
    "return math.pi": "add `import math`",
    "return pd.Series()": "add `import pandas as pd`",
    "return numpy.pi": "You imported numpy as `np`",
    "return sqrt(n)": "write `np.sqrt`",
    "return Counter(name)": "from collections import Counter",
    "return name == bob": "put it in quotes",
    "import maths": "did you mean `math`?",
    "from math import sqroot": "did you mean `sqrt`?",
    "total += 1": "give it a starting value",
    "if n > 5: y = 1\nreturn y": "no line that assigns to it has run",
    "sum = sum(items)": "hides the other `sum`",
    "max = 3\nreturn max(items)": "hides the function",
    "np = [1]\nreturn np.exp(1)": "hides the module",
    "return np.default_rng()": "`np.random.default_rng`",
    "return items.length": "use `len(…)`",
    "items.push(1)": "did you mean `append`?",
    "return name.uper()": "did you mean `upper`?",
    "return items.shape": "that is for NumPy arrays",
    "return name.upper.strip()": "is not called",
    "return ages.Ada": "square brackets",
    "return (name\n  .strip()\n  .lowr())": "did you mean `lower`?",
    "return name + n": "`+` can't take a string `name` and a whole number `n`: convert one",
    "return n > name": "convert one",
    "return items + 1": "joins a list only to another list",
    "return items * 0.5": "only repeats",
    "return ', '.join(items)": "`join` takes only strings",
    "return np.e ^ (-A)": "`^` is not a power",
    "return name.upper + 'x'": "`name.upper` is a function that is not called",
    "return name(n)": "`name` is a string, not a function",
    "return items(0)": "use square brackets",
    "return n(n + 1)": "write `*`",
    "return len[items]": "round brackets",
    "return n[0]": "`n` is a whole number",
    "name[0] = 'A'": "build a new value",
    "return items[n / 2]": "`//`",
    "if A == 'relu': pass": "`A` is an array of numbers, but is compared with text",
    "return A.copy @ B": "`A.copy` is a function that is not called",
    "if A == A: pass": "compares two arrays",
    "return [A + 1, A].index(A)": "can't search for an array",
    "if A == None: pass": "test with `is`",
    "return ages['name']": "leave out the quotes",
    "return np.array([A, None])": "is None, and not an array",
    "return items[n]": "goes past the end of `items`",
    "for k in items: items[k]": "`k` is an item of `items`, not a position",
    "out = []\nout[0] = 1": "use `.append(…)`",
    "return A[:, n]": "past the last column",
    "return ages['ada']": "has no key 'ada', but it has 'Ada'",
    "return ages[0]": "looked up with a whole number",
    "ages['Bo'] += 1": "updated before it exists",
    "return {items: 1}": "A list can't be a dict's key",
    "for k in ages: del ages[k]": "`ages` changes while the loop runs",
    "for k in n: pass": "use `range(…)`",
    "for k in range(items): pass": "range(len(…))",
    "for k, v in ages: pass": "use `.items()`",
    "for a, b in items, name: pass": "use `zip(…)`",
    "a, b = items": "`items` has more",
    "s = items.sort()\nreturn s[0]": "`s` is None. `.sort()` works in place",
    "return len(items.sort())": "`.sort()` works in place",
    "def g(): print(1)\nreturn g() + 1": "`g` has no `return`",
    "def g(x):\n  if x: return 1\ny = g(0)\nreturn A @ y": "can reach its end without a `return`",
    "def g(a, b): pass\ng(1)": "too few arguments for `g(a, b)`",
    "def g(a): pass\ng(1, 2)": "too many arguments for `g(a)`",
    "def g(size): pass\ng(sise=1)": "did you mean `size`?",
    "def g(x): return g(x)\ng(1)": "always calls itself",
    "return n / len([])": "`len([])` is 0",
    "return int(name)": "not a number",
    "return name.split(n)": "`split` is given a whole number",
    "return max([])": "handle the empty case",
    "return B @ A": "as many columns on the left as rows on the right",
    "return A * B": "the matrix product is `@`",
    "return A + B": "must be equal, or 1",
    "return np.array([A, B])": "parts that differ in shape",
    "return max(0, A)": "use np.maximum",
    "return np.max(0, A)": "np.max's second argument is an axis",
    "if A > 0: pass": "one True or False",
    "return np.zeros(n, 1)": "brackets of its own",
    "import math\nreturn math.exp(A)": "`math.exp` takes one number",
    "return A.reshape(4, 4)": "another number of entries",
    "if n = 3: pass": "to compare, write `==`",
    "if n > 3\n  pass": "A `:` is expected",
    "if n:\npass": "must be indented further",
    "x = 1\n  y = 2": "opens no block",
    "if n:\n    x = 1\n  y = 2": "lines up with no block",
    "if n && n: pass": "`and`",
    "n++": "`+= 1`",
    "return (n": "never closed",
    "return 2n": "write `*`",
}


@pytest.mark.parametrize("body", CAUSES)
def test_the_cause_is_named(body):
    assert CAUSES[body] in facts_of(body).cause


@pytest.mark.parametrize(
    ("above", "body", "told"),
    [
        ("count = 0", "count += 1", "a new, local variable"),
        ("def g(): inner = 1", "return inner", "exists only inside `g`"),
        ("table = {1: oops}", "return table", "line 1, which gives it one, failed"),
        (BOX + "def get(): pass", "Box().get()", "`get` lacks `self`"),
        (BOX + "def get(self): pass", "Box.get()", "called on the class"),
        (BOX + "size = 1\n    def get(self): size", "Box().get()", "write `self.size`"),
        (BOX + "def __init__(self): size = 1", "Box().size", "Store it as `self.size`"),
        (BOX + "def _init_(self): self.size = 1", "Box().size", "the constructor is `__init__`"),
        (BOX + "def _init_(self, n): pass", "Box(1)", "two _ on each side"),
        (BOX + "pass\ndef get(self): pass", "Box().get()", "Check its indentation"),
    ],
)
def test_the_cause_is_found_elsewhere_in_the_file(above, body, told):
    assert told in facts_of(body, above).cause


@pytest.mark.parametrize(
    ("body", "seen"),
    [
        (
            "np.exp(B).T @ A.T[:1]",
            "Here `np.exp(B).T` has shape (4, 2); `A.T[:1]` has shape (1, 3).",
        ),
        ("A @ B + A", "Here `A @ B` has shape (3, 4); `A` has shape (3, 2)."),
        ("items[n + 1]", "Here `items` is a list of 3 items; `n + 1` is 4; `n` is 3."),
        ("ages[name]", "Here `ages` has the keys 'Ada'; `name` is the string 'ada'."),
    ],
)
def test_the_operands_are_shown(body, seen):
    assert facts_of(body).seen == seen


WATCHED = """
class Spy:
    def __getattribute__(self, name):
        print("asked")
        raise AttributeError(name)
    __repr__ = __len__ = __dir__ = __eq__ = __bool__ = __array__ = lambda *_, **__: print("asked")
    __hash__ = lambda self: 0
def noisy(value):
    print("asked")
    return value
"""


@pytest.mark.parametrize(
    ("body", "times"),
    [
        ("spy = Spy()\nspy + 1", 0),
        ("spy = Spy()\nlen(spy, spy)", 0),
        ("spy = Spy()\nspi.colour", 0),
        ("spies = [Spy()]\nspies[1]", 0),
        ("table = {Spy(): 1}\ntable[1]", 0),
        ("noisy(A) @ A", 1),
    ],
)
def test_none_of_the_learners_code_runs_again(body, times, capsys):
    assert facts_of(body, WATCHED).cause
    assert capsys.readouterr().out.count("asked") == times


def test_nothing_is_changed(monkeypatch):
    kept = []
    monkeypatch.setattr("builtins.keep", lambda *values: kept.extend(values), raising=False)
    assert facts_of("keep(A, items)\nnp.add(A, A, out=A) @ np.ones(items.pop() + 5)").cause
    assert facts_of("keep(A)\nnp.add(A, A, A) @ A").cause
    assert (kept[0].max(), kept[1], kept[2].max()) == (2, [3, 1], 2)


def test_an_exception_that_is_raised_on_purpose_is_not_examined(monkeypatch):
    monkeypatch.setattr(facts, "Scene", lambda *_: pytest.fail("examined"))
    assert facts_of("raise ValueError('too many values to unpack')") == Facts()


def test_what_comes_back_is_short_and_plain_text():
    text = "\x1b[2J\n" + "x" * 9999
    for fact in cleaned(Raised(("E",), "", (), Facts(text, text, text))).facts:
        assert len(fact) < 500
        assert fact.isprintable()


@pytest.mark.parametrize(
    ("body", "remedy"),
    [
        ("return range(np.sqrt(n))", "`//`"),
        ("return items[1.0]", "`//`"),
        ("for k in items:\n  for j in k: pass", "range"),
    ],
)
def test_a_remedy_that_does_not_fit_is_left_out(body, remedy):
    cause = facts_of(body).cause
    assert cause
    assert remedy not in cause.replace("`range` needs", "")
