"""Makes a class in which no two submissions are the same."""

import random
import re
from dataclasses import dataclass

from grader.course.stubs import without_marks
from support import COURSE, write_files

EXERCISES = ("forward", "he", "xavier")
_LOCALS = re.compile(r"\b(outputs|powers|is_last|std|total|shapes|found|links|shifted)\b")
_NORMAL = "np.random.normal(0, std, (n_out, n_in))"
_DRAWS = [
    _NORMAL,
    "np.random.randn(n_out, n_in) * std",
    "np.random.default_rng().normal(0, std, (n_out, n_in))",
    "np.random.uniform(-1, 1, (n_out, n_in)) * std * np.sqrt(3)",
]
_XAVIER = ["np.sqrt(1 / n_in)", "np.sqrt(2 / (n_in + n_out))"]
_PRODUCTS = ["W @ outputs[-1]", "np.dot(W, outputs[-1])", "np.einsum('ij,jk->ik', W, outputs[-1])"]
_LOOP_DRAW = "[[random.gauss(0, std) for _ in range(n_in)] for _ in range(n_out)]"
_LOOP_PRODUCT = (
    "np.array([[sum(w * v for w, v in zip(row, x)) for x in outputs[-1].T] for row in W])"
)


@dataclass(frozen=True)
class Learner:
    name: str
    modules: dict
    """Source by exercise."""
    wrong: frozenset
    """The exercises that should lose marks."""


def make_class(size, exercises=EXERCISES, wrong_share=0.25, loops=False, seed=0):
    """A learner who is wrong has a known mistake in each exercise."""
    rng = random.Random(seed)
    mistakes = {name: COURSE.mistakes(name) for name in exercises}
    solutions = {name: COURSE.solution(name) for name in exercises}
    wrong = set(rng.sample(range(size), round(size * wrong_share)))
    for number in range(size):
        modules = {}
        for name in exercises:
            if number in wrong:
                source = COURSE.mistaken_source(name, rng.choice(mistakes[name]))
            else:
                source = solutions[name].replace(
                    _NORMAL, _LOOP_DRAW if loops else rng.choice(_DRAWS)
                )
                source = source.replace(
                    _PRODUCTS[0], _LOOP_PRODUCT if loops else rng.choice(_PRODUCTS)
                )
                source = source.replace(_XAVIER[0], rng.choice(_XAVIER))
                source = (
                    source.replace("import numpy", "import random\nimport numpy")
                    if loops
                    else source
                )
            modules[name] = _LOCALS.sub(rf"\1_{number}", without_marks(source)) + f"# {number}\n"
        yield Learner(f"s{number:05}", modules, frozenset(exercises if number in wrong else ()))


def write_class(folder, learners):
    """A folder for each learner. Gives the folders."""
    return [
        write_files(
            folder / learner.name,
            {f"exercises/{name}.py": source for name, source in learner.modules.items()},
        )
        for learner in learners
    ]
