import math
import re
from ast import literal_eval
from itertools import pairwise
from random import Random

import pytest

from app.driving import DRILL
from grader.errors import CourseError
from grader.quiz.drills import Problem, load_drills
from support import COURSE


@pytest.mark.parametrize("typed", ["0.746", "0,746", " .746 ", "373/500", "0.7457"])
def test_a_number_is_read_as_meant(typed):
    assert Problem("", 0.745736, 0.001, "").accepts(typed)
    assert not Problem("", 0.75, 0.001, "").accepts(typed)


@pytest.mark.parametrize("typed", ["(5, 100)", "5,100", "5 x 100", "5×100", " [5 100] "])
def test_a_shape_is_read_as_meant(typed):
    assert Problem("", (5, 100), 0, "").accepts(typed)
    assert not Problem("", (100, 5), 0, "").accepts(typed)


@pytest.mark.parametrize(
    "typed",
    [
        "5*4+5",
        "5 x 4 + 5",
        "5·(4+1)",
        "5(4+1)",
        "5^2",
        "5²",
        "12,5*2",
        "√625",
        "30−5",
        "50/2",
        "sqrt(625) * exp(0)",
        "2.5e1",
        "250e-1",
        "-5 * -5",
        "05*05",
        "24 + 1/2 + .5",
    ],
)
def test_a_sum_is_worked_out(typed):
    assert Problem("", 25, 0, "").accepts(typed)
    assert not Problem("", 24, 0, "").accepts(typed)


@pytest.mark.parametrize(
    "typed",
    [
        "5*",
        "1/0",
        "9^9^9^9",
        "(-1)^.5",
        "abs(1)",
        "print(1)*2",
        "1,234*2",
        "(" * 150,
        "1+" * 200 + "1",
        "(1, 2)",
    ],
)
def test_what_is_no_sum_is_refused(typed):
    with pytest.raises(ValueError, match=r"sum|zero|could be|number"):
        Problem("", 25, 0, "").accepts(typed)


def test_the_answer_has_the_decimals_that_were_asked_for():
    assert Problem("", 0.745736, 0.001, "").solution == "0.746"
    assert Problem("", 0.03125, 0, "").solution == "0.03125"


def test_a_slip_is_named_only_for_a_wrong_answer():
    problem = load_drills(COURSE)[0].fill(0, Random(0))
    a, b, c = numbers(problem.question)
    assert "left out the biases" in problem.slip(f"{a}*{b} + {b}*{c}")
    assert problem.slip("1") == Problem("", 2, 0, "", [(2, "A slip.")]).slip("2") == ""


def numbers(text):
    return [literal_eval(found) for found in re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?", text)]


def count(sizes):
    return sum(a * b + b for a, b in pairwise(sizes))


def layer(question):
    return "⁰¹²³".index(re.search("⁽(.)⁾", question)[1])


def two_layers(n):
    u1, u2, v1, v2, b1, b2, w1, w2, c, x1, x2 = n[3:]
    return w1 * max(0, u1 * x1 + u2 * x2 + b1) + w2 * max(0, v1 * x1 + v2 * x2 + b2) + c


def neuron(n):
    return n[0] * n[3] + n[1] * n[4] + n[2]


FROM_THE_QUESTION = {
    "parameters": [lambda q, n: count(n), lambda q, n: count(n), lambda q, n: count([n[1], n[0]])],
    "shapes": [
        lambda q, n: (n[layer(q)], n[layer(q) - 1]),
        lambda q, n: (n[layer(q)], n[-1]),
        lambda q, n: (n[layer(q)], 1),
    ],
    "forward": [
        lambda q, n: max(0, neuron(n)),
        lambda q, n: 1 / (1 + math.exp(-neuron(n))),
        lambda q, n: two_layers(n),
    ],
    "variance": [
        lambda q, n: (2 if "ReLU" in q else 1) / n[0],
        lambda q, n: math.sqrt(2 / n[1]),
        lambda q, n: 6 / (n[0] + n[1]) / 3,
    ],
}


def test_the_bundled_answers_follow_from_the_questions_as_shown():
    drills, rng = load_drills(COURSE), Random(1)
    assert [drill.path.stem for drill in drills] == list(FROM_THE_QUESTION)
    for drill in drills:
        solvers = zip(FROM_THE_QUESTION[drill.path.stem], drill.variants, strict=True)
        for index, (solve, _) in enumerate(solvers):
            for problem in (drill.fill(index, rng) for _ in range(100)):
                assert problem.accepts(str(solve(problem.question, numbers(problem.question))))
                assert problem.accepts(problem.solution)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format = 1", "", "format: is missing"),
        ('"double"', '"nope"', "lesson: name one of the exercises"),
        ('"2 * n"', '"2 * m"', "variant number 1, answer: 'm' is undefined"),
        ('"2 * n"', "\"'two'\"", "neither a number nor a tuple"),
        ('"2 * n"', '"1 / (n % 2)"', "answer: division by zero"),
        ("integer(10, 99)", "dice", "values, n: 'dice' is undefined"),
        ('"integer(10, 99)"', "3", "values, n: must be text: put it in quotes"),
        ('"n + 2"', '"n +"', "variant number 1, slip"),
        ("twice {{ n }}", "twice {n}", "{n} is not filled in"),
        ("twice {{ n }}", "twice {{ n", "variant number 1, question"),
    ],
)
def test_a_broken_drill_names_its_file_and_field(course, old, new, said):
    (course.root / "quizzes/drills/doubles.toml").write_text(DRILL.replace(old, new))
    with pytest.raises(CourseError, match=rf"doubles\.toml: .*{re.escape(said)}"):
        load_drills(course)
